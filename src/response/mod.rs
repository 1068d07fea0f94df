//! Impulse responses as samples: a measured one as a room, and the ISO 3382 figures of any.

pub mod analysis;
pub mod measured;
