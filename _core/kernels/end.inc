/* Forgets the parameters of the template that has just ended. */
#undef T
#undef TAG
#undef DTYPE
#undef BITS
#undef SIGNED
#undef E
#undef PARTS
#undef VALUE
#undef WIDE
#undef WIDE_DTYPE
#undef LOWEST
#undef HIGHEST
