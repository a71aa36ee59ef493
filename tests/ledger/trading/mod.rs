//! Offers, and the actions that settle and close them.
