/** Internal. Answers fetch requests from peers, over UCX and over Spark's transport. */
package dev.faro.shuffle.server;
