//! Textures, to be sampled or used as storage images.

use glow::{HasContext, PixelPackData, PixelUnpackData};

use super::{Api, Buffer, Gl};
use crate::{Pod, bytes, values};

/// Textures are made and read on this unit, so that the bindings of a test stay as they are.
const SPARE_UNIT: u32 = glow::TEXTURE0 + 31;

/// An internal format, then the format and type in which its texels are transferred, then the size of one in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format(pub u32, pub u32, pub u32, pub usize);

#[allow(missing_docs)]
impl Format {
    pub const RGBA32F: Self = Self(glow::RGBA32F, glow::RGBA, glow::FLOAT, 16);
    pub const RGBA32I: Self = Self(glow::RGBA32I, glow::RGBA_INTEGER, glow::INT, 16);
    pub const RGBA32UI: Self = Self(glow::RGBA32UI, glow::RGBA_INTEGER, glow::UNSIGNED_INT, 16);
    pub const RGBA16F: Self = Self(glow::RGBA16F, glow::RGBA, glow::HALF_FLOAT, 8);
    pub const RGBA16I: Self = Self(glow::RGBA16I, glow::RGBA_INTEGER, glow::SHORT, 8);
    pub const RGBA16UI: Self = Self(glow::RGBA16UI, glow::RGBA_INTEGER, glow::UNSIGNED_SHORT, 8);
    pub const RGBA8: Self = Self(glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE, 4);
    pub const RGBA8_SNORM: Self = Self(glow::RGBA8_SNORM, glow::RGBA, glow::BYTE, 4);
    pub const RGBA8I: Self = Self(glow::RGBA8I, glow::RGBA_INTEGER, glow::BYTE, 4);
    pub const RGBA8UI: Self = Self(glow::RGBA8UI, glow::RGBA_INTEGER, glow::UNSIGNED_BYTE, 4);
    pub const R32F: Self = Self(glow::R32F, glow::RED, glow::FLOAT, 4);
    pub const R32I: Self = Self(glow::R32I, glow::RED_INTEGER, glow::INT, 4);
    pub const R32UI: Self = Self(glow::R32UI, glow::RED_INTEGER, glow::UNSIGNED_INT, 4);
    pub const DEPTH32F: Self = Self(glow::DEPTH_COMPONENT32F, glow::DEPTH_COMPONENT, glow::FLOAT, 4);
}

/// A texture of one level. It clamps to its edge and takes the nearest texel, until [`set`](Self::set) says otherwise.
pub struct Texture<'gl> {
    gl: &'gl Gl,
    /// Its name.
    pub raw: glow::Texture,
    target: u32,
    format: Format,
    size: [u32; 3],
}

impl Gl {
    /// Makes a texture for a `target` such as `TEXTURE_2D`. Layers and faces count as the dimension after the last.
    #[track_caller]
    pub fn texture<T: Pod>(&self, target: u32, format: Format, size: [u32; 3], texels: &[T]) -> Texture<'_> {
        let Format(internal, layout, ty, _) = format;
        let ([width, height, depth], texels) = (size.map(|side| side as i32), bytes(texels));
        let texture = self.empty_texture(target, format, size);
        assert_eq!(texels.len(), texture.layer_bytes() * depth as usize, "the bytes of the texels");
        let data = |texels| PixelUnpackData::Slice(Some(texels));
        // SAFETY: the context is current, and the texels fill the texture.
        self.checked(|gl| unsafe {
            match target {
                glow::TEXTURE_1D => gl.tex_image_1d(target, 0, internal as i32, width, 0, layout, ty, data(texels)),
                glow::TEXTURE_3D | glow::TEXTURE_2D_ARRAY | glow::TEXTURE_CUBE_MAP_ARRAY => {
                    gl.tex_storage_3d(target, 1, internal, width, height, depth);
                    gl.tex_sub_image_3d(target, 0, 0, 0, 0, width, height, depth, layout, ty, data(texels));
                }
                _ => {
                    gl.tex_storage_2d(target, 1, internal, width, height);
                    for (face, texels) in (0..).zip(texels.chunks(texture.layer_bytes())) {
                        gl.tex_sub_image_2d(texture.face(face), 0, 0, 0, width, height, layout, ty, data(texels));
                    }
                }
            }
        });
        for wrap in [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T, glow::TEXTURE_WRAP_R] {
            texture.set(wrap, glow::CLAMP_TO_EDGE);
        }
        texture.filter(glow::NEAREST);
        texture
    }

    /// Makes a texture whose texels are those of a buffer. Read the buffer to see what was stored.
    #[track_caller]
    pub fn buffer_texture(&self, format: Format, buffer: &Buffer) -> Texture<'_> {
        let texture = self.empty_texture(glow::TEXTURE_BUFFER, format, [0; 3]);
        // SAFETY: the context is current.
        self.checked(|gl| unsafe { gl.tex_buffer(glow::TEXTURE_BUFFER, format.0, Some(buffer.raw)) });
        texture
    }

    fn empty_texture(&self, target: u32, format: Format, size: [u32; 3]) -> Texture<'_> {
        // SAFETY: the context is current.
        let raw = self.checked(|gl| unsafe { gl.create_texture() }).expect("a texture");
        let texture = Texture { gl: self, raw, target, format, size };
        texture.select(SPARE_UNIT);
        texture
    }
}

impl Texture<'_> {
    /// Binds it to a texture unit.
    #[track_caller]
    pub fn bind(&self, unit: u32) -> &Self {
        self.select(glow::TEXTURE0 + unit);
        self
    }

    /// Binds all its layers to an image unit.
    #[track_caller]
    pub fn bind_image(&self, unit: u32) -> &Self {
        let (raw, format) = (Some(self.raw), self.format.0);
        // SAFETY: the context is current.
        self.gl.checked(|gl| unsafe { gl.bind_image_texture(unit, raw, 0, true, 0, glow::READ_WRITE, format) });
        self
    }

    /// Sets both filters, to `NEAREST` or `LINEAR`.
    #[track_caller]
    pub fn filter(&self, filter: u32) -> &Self {
        self.set(glow::TEXTURE_MIN_FILTER, filter).set(glow::TEXTURE_MAG_FILTER, filter)
    }

    /// Sets a parameter, such as `TEXTURE_WRAP_S`.
    #[track_caller]
    pub fn set(&self, parameter: u32, value: u32) -> &Self {
        self.select(SPARE_UNIT);
        // SAFETY: the context is current.
        self.gl.checked(|gl| unsafe { gl.tex_parameter_i32(self.target, parameter, value as i32) });
        self
    }

    /// The texels that it holds now.
    #[track_caller]
    pub fn read<T: Pod>(&self) -> Vec<T> {
        let (Format(_, layout, ty, _), [width, height, depth]) = (self.format, self.size.map(|side| side as i32));
        let mut texels = vec![0; self.layer_bytes() * depth as usize];
        self.select(SPARE_UNIT);
        // SAFETY: the context is current, and each slice holds what is read into it.
        self.gl.checked(|gl| unsafe {
            if self.gl.api != Api::Es && self.target != glow::TEXTURE_CUBE_MAP {
                return gl.get_tex_image(self.target, 0, layout, ty, PixelPackData::Slice(Some(&mut texels)));
            }
            for (layer, texels) in (0..).zip(texels.chunks_mut(self.layer_bytes())) {
                self.attach(layer);
                gl.read_pixels(0, 0, width, height, layout, ty, PixelPackData::Slice(Some(texels)));
            }
        });
        values(&texels)
    }

    /// Binds a new framebuffer whose colour is one layer.
    pub(super) fn attach(&self, layer: u32) {
        let (target, color, raw) = (glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, Some(self.raw));
        // SAFETY: the context is current.
        self.gl.checked(|gl| unsafe {
            gl.bind_framebuffer(target, gl.create_framebuffer().ok());
            match self.target {
                glow::TEXTURE_2D | glow::TEXTURE_CUBE_MAP => {
                    gl.framebuffer_texture_2d(target, color, self.face(layer), raw, 0)
                }
                _ => gl.framebuffer_texture_layer(target, color, raw, 0, layer as i32),
            }
        });
    }

    #[track_caller]
    fn select(&self, unit: u32) {
        // SAFETY: the context is current.
        self.gl.checked(|gl| unsafe {
            gl.active_texture(unit);
            gl.bind_texture(self.target, Some(self.raw));
        });
    }

    fn face(&self, index: u32) -> u32 {
        if self.target == glow::TEXTURE_CUBE_MAP { glow::TEXTURE_CUBE_MAP_POSITIVE_X + index } else { self.target }
    }

    fn layer_bytes(&self) -> usize {
        (self.size[0] * self.size[1]) as usize * self.format.3
    }
}
