# Ports a program: sed -E -i -f from-nd4j.sed FILE.java
s/org\.nd4j\.[a-z0-9.]+\./org.ndfuse./
s/\bINDArray/NDArray/g
s/\bNd4j\b/Nd/g
s/\bMemoryWorkspace\b/Scope/g
