/* civetweb gives each connection one of a fixed number of threads, however slowly its client sends
 * or reads. So when few threads are left, a new connection closes the one that has waited longest
 * for its client. One whose answer is being worked out is never closed. */
#ifndef SNELL_VIEWER_CONNECTIONS_H
#define SNELL_VIEWER_CONNECTIONS_H

enum { SERVER_THREADS = 64 };

struct mg_connection;

/* civetweb's callback init_connection. */
int admit_connection(const struct mg_connection *connection, void **data);

/* From a whole request until its reply begins, the connection waits for the server. */
void begin_answer(const struct mg_connection *connection);
void await_client(const struct mg_connection *connection);

#endif
