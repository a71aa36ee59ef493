//! The actions that make, move, govern and describe tokens.
