// Keeps a few films, indexes them, queries them, and changes two in one transaction.
//
//   c++ -std=c++23 films.cpp $(pkg-config --cflags --libs sheaf) -o films && ./films

#include <sheaf/store.h>

#include <iostream>
#include <vector>

using sheaf::Array;
using sheaf::Document;

int main() try {
  const sheaf::Store store("films.sheaf");
  const sheaf::Session session(store);
  const sheaf::Collection films = session.collection("cinema", "films");

  films.delete_many({});
  films.insert_many(std::vector<Document>{
      {{"title", "The Salt Road"}, {"year", 1962}, {"genres", Array{"Western"}}, {"prints", 3}},
      {{"title", "Night Ferry"},
       {"year", 1994},
       {"genres", Array{"Crime", "Drama"}},
       {"prints", 1}},
      {{"title", "A Small Orchard"}, {"year", 2003}, {"genres", Array{"Drama"}}, {"prints", 0}},
  });
  films.create_index({{"year", 1}});

  const Document recent{{"year", Document{{"$gte", 1990}}}};
  for (const sheaf::Value film : films.find(recent, {{"sort", Document{{"year", -1}}}})) {
    std::cout << film["year"].as_integer() << ' ' << film["title"].as_string() << '\n';
  }
  const Document plan = films.explain(recent);
  std::cout << "examined " << plan["executionStats"]["totalDocsExamined"].as_integer() << '\n';

  session.transaction([&] {
    films.update_one({{"title", "The Salt Road"}}, Document{{"$inc", Document{{"prints", -1}}}});
    films.update_one({{"title", "A Small Orchard"}}, Document{{"$inc", Document{{"prints", 1}}}});
  });

  const Array prints_by_genre{
      Document{{"$unwind", "$genres"}},
      Document::from_json(R"({"$group": {"_id": "$genres", "prints": {"$sum": "$prints"}}})"),
      Document{{"$sort", Document{{"_id", 1}}}},
  };
  for (const sheaf::Value row : films.aggregate(prints_by_genre)) {
    std::cout << row.to_json() << '\n';
  }
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
