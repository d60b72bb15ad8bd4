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

/// What a shader or a program shows to its host.
pub struct HachureInterface {
    resources: Vec<HachureResource>,
    workgroup_size: Option<[u32; 3]>,
    /// What the resources point to.
    strings: Vec<CString>,
    defaults: Vec<Vec<f64>>,
}

/// A block, or a variable or member that is no struct and has at most one level of array, as glGetProgramResourceiv
/// describes it. A number that it lacks is -1 if it is signed, and else 0. Fields may be added at the end.
#[repr(C)]
pub struct HachureResource {
    /// What it is.
    pub kind: HachureResourceKind,
    /// OpenGL's number for its type, such as GL_FLOAT_VEC4.
    pub gl_type: u32,
    /// Its name as OpenGL gives it, such as `lights[1].colour`, `weights[0]` or `Block.member`.
    pub name: *const c_char,
    /// The same with the names of the input. A variable that was split has only that of the whole.
    pub source_name: *const c_char,
    /// How many elements it has: 1 if it is no array, and 0 if their number is not known.
    pub array_size: u32,
    /// Whether the code uses it, or another element of an array that it is in.
    pub is_used: bool,
    /// Whether a matrix is stored by rows.
    pub is_row_major: bool,
    /// Its location.
    pub location: i64,
    /// Its first component within the location.
    pub component: u32,
    /// For a colour output, its index in dual-source blending.
    pub index: u32,
    /// Its descriptor set.
    pub set: i64,
    /// Its binding or unit. For what is captured, its buffer.
    pub binding: i64,
    /// For a member, the index of its block among the resources.
    pub block: i64,
    /// Its offset in bytes: in its block, in its buffer of counters, or in a captured vertex.
    pub offset: i64,
    /// The distance between its elements.
    pub array_stride: u32,
    /// The distance between a matrix's columns or rows.
    pub matrix_stride: u32,
    /// In a storage block, the length of the outermost array of structs or arrays that it is in, or else 1.
    pub top_level_array_size: u32,
    /// The stride of that array.
    pub top_level_array_stride: u32,
    /// The bytes that a buffer for a block needs, or those between captured vertices.
    pub size: u32,
    /// For a varying, the stage that reads it.
    pub stage: HachureKind,
    /// The kind of slot that `binding` counts in.
    pub slot: HachureSlot,
    /// What the host supplies in it.
    pub supplied: HachureSupplied,
    /// What `supplied` is about, or for a combined sampler the sampler's name. It may be empty, but is not NULL.
    pub subject: *const c_char,
    /// Its initializer, matrices by column, or NULL.
    pub defaults: *const f64,
    /// How many numbers that has.
    pub default_count: usize,
    /// The internal format that the application stores in an image, or that a sampler decodes.
    pub gl_format: u32,
    /// The internal format that the host must allocate for an image.
    pub gl_carrier: u32,
    /// The lowerings that it went through.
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

/// The interface of a shader, which needs HACHURE_OPTION_REFLECT. It lives as long as the output.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_output_interface(output: Option<&HachureOutput>) -> Option<&HachureInterface> {
    guard(|| given(output, "output").and_then(|it| interface(&it.forms, it.output.reflection())))
}

/// Likewise that of a program as it was written, which is what the driver sees.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_program_interface(program: Option<&HachureProgram>) -> Option<&HachureInterface> {
    guard(|| given(program, "program").and_then(|it| interface(&it.forms, it.reflection.as_ref())))
}

/// Likewise that of a program as its sources declare it, which is what the application is told.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_linked_interface(linked: Option<&HachureLinked>) -> Option<&HachureInterface> {
    guard(|| given(linked, "linked").and_then(|it| interface(&it.forms, it.linked.reflection())))
}

/// One of the resources, used or not, or NULL after the last. It lives as long as the interface.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_interface_resource(
    interface: Option<&HachureInterface>,
    index: usize,
) -> Option<&HachureResource> {
    interface?.resources.get(index)
}

/// The three sides of a compute shader's workgroup, or NULL. They live as long as the interface.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_interface_workgroup_size(interface: Option<&HachureInterface>) -> *const u32 {
    interface.and_then(|it| it.workgroup_size.as_ref()).map_or(std::ptr::null(), |sides| sides.as_ptr())
}
