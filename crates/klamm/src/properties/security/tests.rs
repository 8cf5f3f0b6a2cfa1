//! What reaches the builder, which `Debug` hides from the integration tests.
