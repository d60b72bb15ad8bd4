//! Passes that remove what some target lacks, so that its writer only prints. None knows a target.
//!
//! Each has one job, takes what it must know of the target as a small argument, and returns after a cheap test if it
//! has nothing to do. Where the host has a part in a lowering, the pass says so in the [`hachure_ir::HostNote`] of the
//! global concerned. A back end picks its passes and their order.

pub mod arithmetic;
pub mod atomics;
pub mod colours;
pub mod copies;
pub mod counters;
pub mod demote;
pub mod edit;
pub mod indexing;
pub mod initializers;
pub mod lookups;
pub mod lowerings;
pub mod parameters;
pub mod position;
pub mod query;
pub mod remap;
pub mod shapes;
pub mod subpass;
pub mod tables;
pub mod twins;
pub mod words;
pub mod zeros;
