// The rounds of the random generator Philox4x32-10, for the scalar bodies and the vector kernels.
// It is included inside a namespace, so that each instruction set compiles its own copy.

/// Turns the counter `word` into random bits, in place. See Salmon, Moraes, Dror and Shaw,
/// "Parallel random numbers: as easy as 1, 2, 3". A `Word` is one 64-bit number, or a vector of
/// them, of which only the low 32 bits count. `Lanes` gives its arithmetic.
template <class Lanes, class Word>
inline void philox_rounds(Word (&word)[4], Word key0, Word key1) {
  for (int round = 0; round < 10; ++round) {
    const Word first = Lanes::times(word[0], 0xd251'1f53U);
    const Word second = Lanes::times(word[2], 0xcd9e'8d57U);
    word[0] = Lanes::high(second) ^ word[1] ^ key0;
    word[2] = Lanes::high(first) ^ word[3] ^ key1;
    word[1] = second;
    word[3] = first;
    key0 = Lanes::plus(key0, 0x9e37'79b9U);
    key1 = Lanes::plus(key1, 0xbb67'ae85U);
  }
}
