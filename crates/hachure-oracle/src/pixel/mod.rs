//! What both back ends of pixel conversion are compared with.

mod interpret;
mod random;
mod trial;

pub use interpret::run;
pub use random::Random;
pub use trial::{Memory, Trial};
