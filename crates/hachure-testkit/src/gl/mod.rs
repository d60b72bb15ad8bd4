//! GLSL and GLSL ES on llvmpipe, through EGL without a window.
//!
//! This is OpenGL with less ceremony: bindings are state of the context, objects live as long as it does, and any GL
//! error panics. [`Gl::raw`] reaches the rest of the API.

#![allow(unsafe_code)]

mod program;
mod texture;

use std::sync::OnceLock;

pub use glow::{self, HasContext};
use khronos_egl as egl;
pub use program::Program;
pub use texture::{Format, Texture};

use crate::{Pod, bytes, values};

/// Which OpenGL a context speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// OpenGL ES 3.2.
    Es,
    /// OpenGL 4.5, core profile.
    Core,
    /// OpenGL 4.5, compatibility profile.
    Compatibility,
}

/// A context. A thread may use several in turn.
pub struct Gl {
    api: Api,
    context: egl::Context,
    raw: glow::Context,
}

/// A buffer object.
pub struct Buffer<'gl> {
    gl: &'gl Gl,
    /// Its name.
    pub raw: glow::Buffer,
    size: usize,
}

/// The one display of the process, which is never terminated because tests run side by side.
struct Display(egl::DynamicInstance<egl::EGL1_5>, egl::Display);

// SAFETY: EGL's displays may be used from any thread.
unsafe impl Send for Display {}
// SAFETY: as above.
unsafe impl Sync for Display {}

fn display() -> &'static Display {
    const PLATFORM_SURFACELESS: egl::Enum = 0x31dd;
    static DISPLAY: OnceLock<Display> = OnceLock::new();
    // SAFETY: the library is EGL, and this platform takes no native display.
    DISPLAY.get_or_init(|| unsafe {
        let egl =
            egl::DynamicInstance::<egl::EGL1_5>::load_required().expect("libEGL; see scripts/install-test-packages");
        let display = egl.get_platform_display(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE]);
        let display = display.expect("Mesa's surfaceless platform");
        egl.initialize(display).expect("an EGL driver");
        Display(egl, display)
    })
}

impl Gl {
    /// Makes a context.
    pub fn new(api: Api) -> Self {
        let Display(egl, display) = display();
        let desktop = |profile| {
            let version = [egl::CONTEXT_MAJOR_VERSION, 4, egl::CONTEXT_MINOR_VERSION, 5];
            (egl::OPENGL_API, [&version[..], &[egl::CONTEXT_OPENGL_PROFILE_MASK, profile, egl::NONE]].concat())
        };
        let (binding, attributes) = match api {
            Api::Es => {
                (egl::OPENGL_ES_API, vec![egl::CONTEXT_MAJOR_VERSION, 3, egl::CONTEXT_MINOR_VERSION, 2, egl::NONE])
            }
            Api::Core => desktop(egl::CONTEXT_OPENGL_CORE_PROFILE_BIT),
            Api::Compatibility => desktop(egl::CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT),
        };
        egl.bind_api(binding).expect("the API");
        // SAFETY: EGL_KHR_no_config_context allows a null configuration, and the context is current while GL is loaded.
        unsafe {
            let context = egl.create_context(*display, egl::Config::from_ptr(std::ptr::null_mut()), None, &attributes);
            let context = context.expect("a context");
            egl.make_current(*display, None, None, Some(context)).expect("a context without a surface");
            let find = |name: &str| egl.get_proc_address(name).map_or(std::ptr::null(), |function| function as _);
            let raw = glow::Context::from_loader_function(find);
            raw.bind_vertex_array(raw.create_vertex_array().ok());
            raw.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            raw.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            Self { api, context, raw }
        }
    }

    /// Makes the context current, and gives its functions.
    pub fn raw(&self) -> &glow::Context {
        let Display(egl, display) = display();
        if egl.get_current_context() != Some(self.context) {
            egl.make_current(*display, None, None, Some(self.context)).expect("a context without a surface");
        }
        &self.raw
    }

    /// Runs a compute shader on one storage buffer, at binding 0.
    #[track_caller]
    pub fn compute<T: Pod>(&self, source: &str, groups: [u32; 3], data: &mut [T]) {
        let buffer = self.storage_buffer(0, data);
        self.program(&[("comp", source)]).dispatch(groups);
        data.copy_from_slice(&buffer.read());
    }

    /// Makes a buffer and binds it as a storage block.
    #[track_caller]
    pub fn storage_buffer<T: Pod>(&self, binding: u32, data: &[T]) -> Buffer<'_> {
        self.buffer(data).bind(glow::SHADER_STORAGE_BUFFER, binding)
    }

    /// Makes a buffer and binds it as a uniform block.
    #[track_caller]
    pub fn uniform_buffer<T: Pod>(&self, binding: u32, data: &[T]) -> Buffer<'_> {
        self.buffer(data).bind(glow::UNIFORM_BUFFER, binding)
    }

    /// Makes a buffer, and leaves it bound to `ARRAY_BUFFER`.
    #[track_caller]
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<'_> {
        // SAFETY: the context is current.
        let raw = self.checked(|gl| unsafe {
            let buffer = gl.create_buffer().expect("a buffer");
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytes(data), glow::DYNAMIC_COPY);
            buffer
        });
        Buffer { gl: self, raw, size: size_of_val(data) }
    }

    /// Makes some calls, and panics if one of them set an error.
    #[track_caller]
    pub fn checked<T>(&self, calls: impl FnOnce(&glow::Context) -> T) -> T {
        let result = calls(self.raw());
        // SAFETY: the context is current.
        let error = unsafe { self.raw().get_error() };
        assert!(error == glow::NO_ERROR, "GL error {error:#x}");
        result
    }
}

impl Drop for Gl {
    fn drop(&mut self) {
        let Display(egl, display) = display();
        egl.make_current(*display, None, None, None).and_then(|()| egl.destroy_context(*display, self.context)).ok();
    }
}

impl Buffer<'_> {
    /// Binds it to an indexed target, such as `ATOMIC_COUNTER_BUFFER`.
    #[track_caller]
    pub fn bind(self, target: u32, index: u32) -> Self {
        // SAFETY: the context is current.
        self.gl.checked(|gl| unsafe { gl.bind_buffer_base(target, index, Some(self.raw)) });
        self
    }

    /// What it holds now.
    #[track_caller]
    pub fn read<T: Pod>(&self) -> Vec<T> {
        // SAFETY: the context is current, and the mapping is read only while it exists.
        self.gl.checked(|gl| unsafe {
            gl.bind_buffer(glow::COPY_READ_BUFFER, Some(self.raw));
            let start = gl.map_buffer_range(glow::COPY_READ_BUFFER, 0, self.size as i32, glow::MAP_READ_BIT);
            assert!(!start.is_null(), "cannot map the buffer");
            let contents = values(std::slice::from_raw_parts(start, self.size));
            gl.unmap_buffer(glow::COPY_READ_BUFFER);
            contents
        })
    }
}
