//! The WebAssembly module of hachure's npm package. `web/package` holds the TypeScript that calls it.
//!
//! Only buffers cross the border. The caller fills some inputs, three for each setting and source.
//! [`run`] turns them into outputs: a reply in JSON, and then the code of each stage.

#![allow(unsafe_code, reason = "exported names are an unsafe attribute")]

mod reply;
mod request;

use hachure::Compiler;
use std::cell::RefCell;

#[derive(Default)]
struct State {
    compiler: Compiler,
    inputs: Vec<Vec<u8>>,
    outputs: Vec<Vec<u8>>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

/// Adds an input of some length, and gives the memory that the caller is to fill.
#[unsafe(no_mangle)]
pub extern "C" fn add_input(len: usize) -> *mut u8 {
    STATE.with_borrow_mut(|state| state.inputs.push_mut(vec![0; len]).as_mut_ptr())
}

/// Answers the request in the inputs, which it takes. Gives the number of outputs.
#[unsafe(no_mangle)]
pub extern "C" fn run() -> usize {
    STATE.with_borrow_mut(|state| {
        state.outputs = reply::answer(&mut state.compiler, &std::mem::take(&mut state.inputs));
        state.outputs.len()
    })
}

/// Where an output is. It stays there until the next [`run`].
#[unsafe(no_mangle)]
pub extern "C" fn output_address(index: usize) -> *const u8 {
    STATE.with_borrow(|state| state.outputs[index].as_ptr())
}

/// The length of an output.
#[unsafe(no_mangle)]
pub extern "C" fn output_length(index: usize) -> usize {
    STATE.with_borrow(|state| state.outputs[index].len())
}
