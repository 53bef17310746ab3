/** Internal. What the commands share at the terminal: options, tables and errors. */
package dev.faro.tools.cli;
