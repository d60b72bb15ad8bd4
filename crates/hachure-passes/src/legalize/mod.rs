//! Passes that remove what some target lacks, so that its writer only prints. None knows a target.
//!
//! Each has one job, takes what it must know of the target as a small argument, and returns after a cheap test if it
//! has nothing to do. Where the host has a part in a lowering, the pass says so in the [`hachure_ir::HostNote`] of the
//! global concerned. A back end picks its passes and their order.

pub mod accesses;
pub mod arithmetic;
pub mod arrays;
pub mod atomics;
pub mod barriers;
pub mod bounds;
pub mod built_ins;
pub mod colours;
pub mod comparisons;
pub mod copies;
pub mod counters;
pub mod demote;
pub mod discards;
pub mod edit;
pub mod formula;
pub mod indexing;
pub mod initializers;
pub mod library;
pub mod lockstep;
pub mod lookups;
pub mod loops;
pub mod loose;
pub mod lowerings;
pub mod narrow;
pub mod origin;
pub mod packing;
pub mod parameters;
pub mod phases;
pub mod position;
pub mod presets;
pub mod query;
pub mod remap;
pub mod resources;
pub mod shapes;
pub mod signature;
pub mod slots;
pub mod specs;
pub mod stored;
pub mod subgroups;
pub mod subpass;
pub mod switches;
pub mod tables;
pub mod transposes;
pub mod twins;
pub mod varyings;
pub mod waves;
pub mod words;
pub mod zeros;
