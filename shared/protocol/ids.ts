import { customAlphabet } from "nanoid";

// No dash, so an id is never taken for a flag, and a double click selects all of it.
const ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz";

export const newId: () => string = customAlphabet(ALPHABET, 14);

/** Over 200 bits. */
export const newSecret: () => string = customAlphabet(ALPHABET, 40);
