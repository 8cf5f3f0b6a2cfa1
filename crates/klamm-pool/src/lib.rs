//! Bounded object and buffer pools, shared leases and a byte budget.
