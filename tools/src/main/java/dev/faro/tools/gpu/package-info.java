/** Internal. Jobs that shuffle device blocks, and the little CUDA that they need. */
package dev.faro.tools.gpu;
