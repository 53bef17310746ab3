/**
 * Internal. Starts Faro's RAPIDS module where it fits the installed RAPIDS. No class here links to
 * one of RAPIDS', so all of them load without it.
 */
package dev.faro.shuffle.rapids;
