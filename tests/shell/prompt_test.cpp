// The shell at a terminal.
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/catch.h"
#include "support/process.h"
#include "support/temporary_directory.h"

namespace sheaf::test {
namespace {

/// The shell asks for bracketed paste just before each prompt.
constexpr std::string_view kReady = "\x1b[?2004h";

class Prompt : public Process {
 public:
  explicit Prompt(const TemporaryDirectory& home, const std::string& setting = "NO_COLOR=1")
      : Process(
            {.words = {sheaf_binary()},
             .directory = home.path(),
             .environment = {setting, "NO_COLOR=", "HOME=" + home.path(), "TERM=xterm", "LC_ALL=C"},
             .terminal = true}) {
    greeting = read_until("test> ");
  }

  /// Types a line, and gives what is printed between it and the next prompt.
  std::string enter(const std::string& line) {
    type(line + "\r");
    read_until("\x1b[?2004l");
    std::string output = read_until(kReady);
    output.resize(output.size() - kReady.size());
    std::erase(output, '\r');
    return output;
  }

  std::string greeting;
};

TEST_CASE("the prompt follows the database, and survives errors") {
  const TemporaryDirectory home;
  Prompt prompt(home);
  CHECK(prompt.greeting.starts_with("Sheaf "));
  CHECK(prompt.enter("use films") == "switched to db films\n");
  prompt.read_until("films> ");
  CHECK(prompt.enter("const film = nothing()").starts_with("Uncaught ReferenceError"));
  CHECK(prompt.enter("const film = 'Amélie 漢'").empty());
  CHECK(prompt.enter("{film}") == "{ film: 'Amélie 漢' }\n");
  CHECK(prompt.enter("help").contains("show collections"));
  prompt.type("\x04");
  CHECK(prompt.wait().status == 0);
}

TEST_CASE("a cursor prints a page at a time") {
  const TemporaryDirectory home;
  Prompt prompt(home);
  prompt.enter("db.c.insertMany(Array.from({length: 21}, (_, _id) => ({_id})))");
  CHECK(prompt.enter("db.c.find()").ends_with("{ _id: 19 }\n]\nType \"it\" for more\n"));
  CHECK(prompt.enter("it") == "[ { _id: 20 } ]\n");
  CHECK(prompt.enter("it") == "no cursor\n");
}

TEST_CASE("a statement may take several lines, typed or pasted") {
  const TemporaryDirectory home;
  Prompt prompt(home);
  CHECK(prompt.enter("[1, '[',").empty());
  prompt.read_until("... ");
  CHECK(prompt.enter("/\\(/]") == "[ 1, '[', /\\(/ ]\n");
  prompt.type("\x1b[200~['pri\tb', 'c']\r\t.map(text => text + 1)\r\t.join('')\x1b[201~\r");
  prompt.read_until("pri\tb1c1\r\n");
}

TEST_CASE("Tab completes collections, methods and operators") {
  const TemporaryDirectory home;
  Prompt prompt(home);
  prompt.enter("db.movies.insertOne({_id: 1, tags: [{n: 1}]})");
  CHECK(prompt.enter("db.mov\t.countD\t({tags: {$elemM\t: {n: 1}}})") == "1\n");
  CHECK(prompt.enter("db.movies.find({a: ')'}).sort({}).itc\t()") == "0\n");
  CHECK(prompt.enter("show coll\t") == "movies\n");
  prompt.type("db.movies.findOneAnd\t");
  prompt.read_until("findOneAndDelete   findOneAndReplace  findOneAndUpdate");
}

TEST_CASE("Ctrl-C stops what runs, and keeps the shell and its variables") {
  const std::string work = GENERATE("for (;;) {}", "for (;;) try { sleep(1e6) } catch {}",
                                    "for (;;) db.c.findOne()", "setInterval(() => {}, 5)",
                                    "db.c.aggregate([...Array(3).fill([{$set: {n: "
                                    "Array(2000).fill(1)}}, {$unwind: '$n'}]).flat(),"
                                    " {$count: 'n'}])");
  CAPTURE(work);
  const TemporaryDirectory home;
  Prompt prompt(home);
  prompt.enter("let kept = db.c.insertOne({_id: 7}).insertedId");
  for (int round = 0; round < 2; ++round) {
    prompt.type("print('sta' + 'rted'); " + work + "\r");
    prompt.read_until("started");
    prompt.type("\x03");
    prompt.read_until("Interrupted");
    prompt.read_until(kReady);
    CHECK(prompt.enter("db.c.findOne()._id + kept") == "14\n");
  }
}

TEST_CASE("a long index build shows its progress, and Ctrl-C leaves nothing of it") {
  const TemporaryDirectory home;
  Prompt prompt(home);
  prompt.enter(
      "const words = Array.from({length: 400}, (_, n) => `word${n}ing`).join(' ');"
      "void db.c.insertMany(Array.from({length: 20000}, () => ({words})))");
  prompt.type("db.c.createIndex({words: 'text'})\r");
  prompt.read_until("Indexing [");
  prompt.type("\x03");
  prompt.read_until("Interrupted");
  prompt.read_until(kReady);
  CHECK(prompt.enter("db.c.getIndexKeys()") == "[ { _id: 1 } ]\n");
}

TEST_CASE("Ctrl-C drops a statement that is half typed") {
  const TemporaryDirectory home;
  Prompt prompt(home);
  prompt.enter("[1,");
  prompt.read_until("... ");
  prompt.type("\x03");
  prompt.read_until("test> ");
  CHECK(prompt.enter("2") == "2\n");
}

TEST_CASE("history outlives the shell, is private, and holds no password") {
  const TemporaryDirectory home;
  {
    Prompt first(home);
    first.enter("6 * 7");
    first.enter("const user = {user: 'ann', pwd: 'secret'}");
    first.type("exit\r");
    CHECK(first.wait().status == 0);
  }
  CHECK(Prompt(home).enter("\x1b[A") == "42\n");
  using std::filesystem::perms;
  CHECK(std::filesystem::status(home / ".sheaf_history").permissions() ==
        (perms::owner_read | perms::owner_write));
  std::ostringstream saved;
  saved << std::ifstream(home / ".sheaf_history").rdbuf();
  CHECK(!saved.str().contains("secret"));
}

TEST_CASE("only the shell's own colours reach the terminal as escapes") {
  const TemporaryDirectory home;
  Prompt prompt(home, "NO_COLOR=");
  CHECK(prompt.enter("[1, 'a']") == "[ \x1b[33m1\x1b[0m, \x1b[32m'a'\x1b[0m ]\n");
  CHECK(prompt.enter("print('\\x1b]0;title\\x07')") == "\\x1B]0;title\\x07\n");
}

}  // namespace
}  // namespace sheaf::test
