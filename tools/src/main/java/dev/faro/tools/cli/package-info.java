/** Internal. Option parsing, tables and error reporting for the commands. */
package dev.faro.tools.cli;
