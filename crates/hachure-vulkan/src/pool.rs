//! Decides when a device that was opened here is destroyed.
//!
//! NVIDIA's driver can hang if one thread destroys a device while another thread uses any other. So a closed device is
//! kept, and handed out again, until no device is open.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk;

use crate::error::Result;
use crate::features::Features;
use crate::instance::Instance;

/// What a device was made for: the physical device, and whether its buffers are robust.
pub(crate) type Purpose = (vk::PhysicalDevice, bool);

/// A device that is ours to destroy.
#[derive(Clone)]
pub(crate) struct Made {
    pub raw: ash::Device,
    pub features: Features,
    pub instance: Arc<Instance>,
}

struct State {
    open: usize,
    idle: Vec<(Purpose, Made)>,
}

/// Counts the open devices, and keeps the closed ones.
pub(crate) struct Pool(Mutex<State>);

/// An open device.
pub(crate) struct Lease {
    pub device: Made,
    purpose: Purpose,
    pool: &'static Pool,
}

impl Pool {
    pub const fn new() -> Pool {
        Pool(Mutex::new(State { open: 0, idle: Vec::new() }))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes an idle device that is not lost, or else makes one.
    pub fn open(&'static self, purpose: Purpose, make: impl FnOnce() -> Result<Made>) -> Result<Lease> {
        let mut state = self.lock();
        // SAFETY: nothing else uses an idle device.
        let works = |device: &Made| unsafe { device.raw.device_wait_idle() }.is_ok();
        let device = match state.idle.iter().position(|(own, device)| *own == purpose && works(device)) {
            Some(at) => state.idle.swap_remove(at).1,
            None => make()?,
        };
        state.open += 1;
        Ok(Lease { device, purpose, pool: self })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // SAFETY: a device's lease ends after all that was made from it.
        let destroy = |device: &Made| unsafe { device.raw.destroy_device(None) };
        let mut state = self.pool.lock();
        state.open -= 1;
        // The validation layers report leaks only now.
        if self.device.instance.is_validated() {
            destroy(&self.device);
        } else {
            state.idle.push((self.purpose, self.device.clone()));
        }
        if state.open == 0 {
            state.idle.drain(..).for_each(|(_, device)| destroy(&device));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Buffer, Device, Memory, Options};

    #[test]
    fn a_closed_device_serves_again_until_the_last_one_closes() {
        static POOL: Pool = Pool::new();
        let open = |robust| Device::open_from(&POOL, &Options { robust, ..Options::default() }).unwrap();
        let (first, second) = (open(true), open(true));
        assert_eq!(first.handles().instance, second.handles().instance);
        assert_ne!(first.handles().device, second.handles().device);
        let closed = second.handles().device;
        drop(second);
        let other = open(false);
        assert_eq!(POOL.lock().idle.len(), 1);
        let again = open(true);
        assert_eq!((again.handles().device, POOL.lock().idle.len()), (closed, 0));
        let buffer = Buffer::new(&again, 64, Memory::Readback).unwrap();
        drop((first, other, again));
        assert_eq!(POOL.lock().idle.len(), 2);
        drop(buffer);
        assert_eq!(POOL.lock().idle.len(), 0);
    }
}
