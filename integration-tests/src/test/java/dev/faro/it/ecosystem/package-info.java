/**
 * Runs the jobs of other libraries on the sort shuffle and on Faro, and compares results, task
 * counts and files written. Only {@code -Pecosystem} downloads the libraries and runs these tests,
 * so they reach the libraries by SQL or by reflection.
 */
package dev.faro.it.ecosystem;
