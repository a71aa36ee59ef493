//! The token rules. No I/O happens here.
