//! The assignors, against Java's documented results, their promises and a brute force.

mod brute_force;
mod examples;
mod groups;
mod properties;
mod support;
