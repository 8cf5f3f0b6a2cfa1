//! produce.
