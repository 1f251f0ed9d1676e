/* Counts how often it has been run.

     cc -std=c23 counter.c $(pkg-config --cflags --libs sheaf) -o counter && ./counter */

#include <sheaf/c.h>
#include <stdio.h>

int main() {
  sheaf_connection* connection = sheaf_open("counter.sheaf");
  if (connection == nullptr) {
    fprintf(stderr, "%s\n", sheaf_last_error());
    return 1;
  }
  const char* reply =
      sheaf_command(connection, "app",
                    "{\"findAndModify\": \"counters\", \"query\": {\"_id\": \"runs\"},"
                    " \"update\": {\"$inc\": {\"n\": 1}}, \"upsert\": true, \"new\": true}");
  puts(reply != nullptr ? reply : sheaf_last_error());
  const int status = reply != nullptr ? 0 : 1;
  sheaf_close(connection);
  return status;
}
