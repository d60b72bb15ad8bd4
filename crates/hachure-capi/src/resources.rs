//! The reflection as structs.

use crate::border::{Failure, HACHURE_STATUS_REFUSED, Result, c_string, given, guard, invalid};
use crate::compiler::{HachureKind, HachureOutput};
use crate::enumerants::{
    HachureLowerings, HachureResourceKind, HachureSlot, HachureSupplied, KINDS, LOWERINGS, SLOTS, SUPPLIED,
};
use crate::objects::HachureLinked;
use crate::program::HachureProgram;
use crate::reflection::Forms;
use hachure::images::ImageFormat;
use hachure::reflection::{Number, Reflection, Resource};
use std::ffi::{CString, c_char};
use std::ptr::null;

/// The reflection of a shader or a program, as a list of resources.
pub struct HachureInterface {
    resources: Vec<HachureResource>,
    workgroup_size: Option<[u32; 3]>,
    /// What the resources point to.
    strings: Vec<CString>,
    defaults: Vec<Vec<f64>>,
}

/// One resource, as glGetProgramResourceiv describes it: a block, or a variable or member that is not a struct and has
/// at most one array dimension. A numeric field that does not apply is -1 if it is signed, and otherwise 0. Later
/// versions may add fields at the end.
#[repr(C)]
pub struct HachureResource {
    /// The kind of the resource.
    pub kind: HachureResourceKind,
    /// OpenGL's enumerant for the type, such as GL_FLOAT_VEC4.
    pub gl_type: u32,
    /// The resource's name in OpenGL's form, such as `lights[1].colour`, `weights[0]` or `Block.member`.
    pub name: *const c_char,
    /// The resource's name in the input, in the same form. A part of a variable that was split has the name of the
    /// whole variable.
    pub source_name: *const c_char,
    /// The number of array elements: 1 if the resource is not an array, and 0 if the length is not known.
    pub array_size: u32,
    /// Whether the shader uses the resource, or another element of an array that contains it.
    pub is_used: bool,
    /// Whether a matrix is row-major.
    pub is_row_major: bool,
    /// The resource's location.
    pub location: i64,
    /// The resource's first component within the location.
    pub component: u32,
    /// For a colour output, its index in dual-source blending.
    pub index: u32,
    /// The resource's descriptor set.
    pub set: i64,
    /// The resource's binding or unit. For a captured output, the index of its transform feedback buffer.
    pub binding: i64,
    /// For a member of a block, the index of that block in the list of resources.
    pub block: i64,
    /// The offset in bytes within the block, the atomic counter buffer or the captured vertex.
    pub offset: i64,
    /// The stride between array elements, in bytes.
    pub array_stride: u32,
    /// The stride between a matrix's columns or rows, in bytes.
    pub matrix_stride: u32,
    /// For a member of a storage block that is inside an array of structs or of arrays, the length of the outermost
    /// such array. Otherwise 1.
    pub top_level_array_size: u32,
    /// The stride of that array.
    pub top_level_array_stride: u32,
    /// For a block, the smallest size of its buffer in bytes. For a captured output, the stride between vertices.
    pub size: u32,
    /// For a varying, the stage that reads it.
    pub stage: HachureKind,
    /// In HLSL, MSL and WGSL, the kind of slot that `binding` refers to.
    pub slot: HachureSlot,
    /// The value that the host must supply in this resource.
    pub supplied: HachureSupplied,
    /// What `supplied` refers to, such as the name of a texture. For a texture and a sampler that hachure has combined,
    /// this is the sampler's name. It may be empty, but is never NULL.
    pub subject: *const c_char,
    /// The initializer as a flat list, with matrices in column-major order, or NULL if there is none.
    pub defaults: *const f64,
    /// The number of values in `defaults`.
    pub default_count: usize,
    /// The internal format that the application uses for an image, or the format whose codes a sampler decodes.
    pub gl_format: u32,
    /// The internal format that the host must allocate for an image.
    pub gl_carrier: u32,
    /// The lowerings that were applied to the resource.
    pub lowerings: HachureLowerings,
}

/// The number of an item in a list that counts from 1, or 0.
fn number<T: PartialEq>(list: impl IntoIterator<Item = T>, item: Option<T>) -> u32 {
    item.and_then(|item| list.into_iter().position(|each| each == item)).map_or(0, |index| index as u32 + 1)
}

impl HachureInterface {
    fn add(&mut self, it: &Resource) {
        let mut text = |text: &str| self.strings.push_mut(c_string(text)).as_ptr();
        let signed = |number: Option<u32>| number.map_or(-1, i64::from);
        let widen = |number: &Number| match *number {
            Number::Int(value) => value as f64,
            Number::Float(value) => value.into(),
            Number::Double(value) => value,
            _ => f64::NAN,
        };
        let lowerings = LOWERINGS.split(' ').enumerate().filter(|(_, name)| it.lowerings.contains(name));
        let (top_level_array_size, top_level_array_stride) = it.top_level_array.unwrap_or((1, 0));
        self.resources.push(HachureResource {
            kind: number(KINDS, Some(&it.interface)) - 1,
            gl_type: it.gl_type,
            name: text(&it.name),
            source_name: text(&it.source_name),
            array_size: it.array_size,
            is_used: it.used,
            is_row_major: it.row_major,
            location: signed(it.location),
            component: it.component,
            index: it.index,
            set: signed(it.set),
            binding: signed(it.binding),
            block: it.block.map_or(-1, |index| index as i64),
            offset: signed(it.offset),
            array_stride: it.array_stride,
            matrix_stride: it.matrix_stride,
            top_level_array_size,
            top_level_array_stride,
            size: it.size,
            stage: number(["vert", "tesc", "tese", "geom", "frag"], it.stage),
            slot: number(SLOTS.split(' '), it.class),
            supplied: number(SUPPLIED, it.supplied.as_ref()),
            subject: text(&it.subject),
            defaults: match it.default.is_empty() {
                true => null(),
                false => self.defaults.push_mut(it.default.iter().map(widen).collect()).as_ptr(),
            },
            default_count: it.default.len(),
            gl_format: it.format.map_or(0, ImageFormat::gl),
            gl_carrier: it.carrier.map_or(0, ImageFormat::gl),
            lowerings: lowerings.fold(0, |bits, (bit, _)| bits | 1 << bit),
        });
    }
}

fn interface<'a>(forms: &'a Forms, reflection: Option<&Reflection>) -> Result<&'a HachureInterface> {
    if let Some(known) = forms.interface.get() {
        return Ok(known);
    }
    let reflection = reflection.ok_or_else(|| invalid("this was made without HACHURE_OPTION_REFLECT"))?;
    let resources = reflection.resources().map_err(|error| Failure(HACHURE_STATUS_REFUSED, error.to_string()))?;
    let mut made = HachureInterface {
        resources: Vec::new(),
        workgroup_size: reflection.workgroup_size,
        strings: Vec::new(),
        defaults: Vec::new(),
    };
    resources.iter().for_each(|resource| made.add(resource));
    Ok(forms.interface.get_or_init(|| made))
}

/// Returns the interface of a shader. HACHURE_OPTION_REFLECT must have been set. It stays valid until the output is
/// freed.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_output_interface(output: Option<&HachureOutput>) -> Option<&HachureInterface> {
    guard(|| given(output, "output").and_then(|it| interface(&it.forms, it.output.reflection())))
}

/// Returns the interface of a program's generated code, which is what the driver sees. HACHURE_OPTION_REFLECT must have
/// been set. It stays valid until the program is freed.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_program_interface(program: Option<&HachureProgram>) -> Option<&HachureInterface> {
    guard(|| given(program, "program").and_then(|it| interface(&it.forms, it.reflection.as_ref())))
}

/// Returns the interface of a program as its sources declare it, from which a translation layer answers its
/// application's queries. HACHURE_OPTION_REFLECT must have been set. It stays valid until the linked program is freed.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_linked_interface(linked: Option<&HachureLinked>) -> Option<&HachureInterface> {
    guard(|| given(linked, "linked").and_then(|it| interface(&it.forms, it.linked.reflection())))
}

/// Returns the resource with this index, or NULL if the index is past the end. Unused resources are included. It stays
/// valid as long as the interface does.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_interface_resource(
    interface: Option<&HachureInterface>,
    index: usize,
) -> Option<&HachureResource> {
    interface?.resources.get(index)
}

/// Returns the three dimensions of a compute shader's workgroup, or NULL if there is no workgroup. They stay valid as
/// long as the interface does.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_interface_workgroup_size(interface: Option<&HachureInterface>) -> *const u32 {
    interface.and_then(|it| it.workgroup_size.as_ref()).map_or(std::ptr::null(), |sides| sides.as_ptr())
}
