-- The protocol's indexes already serve the read API.

DO 0;
