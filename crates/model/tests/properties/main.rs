//! Invariants of the model, over seeded random games.

mod conditions;
mod damage;
mod deltas;
mod estimates;
mod recordings;
mod references;
mod world;
