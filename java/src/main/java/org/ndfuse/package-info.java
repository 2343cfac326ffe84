/**
 * N-dimensional arrays whose operations run as fused, vectorised, threaded passes.
 *
 * <p>Start with {@link org.ndfuse.Nd}, which makes arrays, and {@link org.ndfuse.NDArray}. They
 * have ND4J's names. The rest of the library is in {@link org.ndfuse.Functions}, {@link
 * org.ndfuse.Linalg}, {@link org.ndfuse.Sparse}, {@link org.ndfuse.Nn} and their like, with NumPy's
 * names. Nothing has to be closed.
 */
package org.ndfuse;
