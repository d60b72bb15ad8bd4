#![no_main]

use hachure_fuzz::{capi, watch};

libfuzzer_sys::fuzz_target!(|input: &[u8]| watch(input, capi::call));
