//! Where kcat's forms find their properties.
