/** Jobs submitted to Hadoop's mini cluster. These tests run only with {@code -Pyarn}. */
package dev.faro.it.yarn;
