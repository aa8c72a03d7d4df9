//! The text for gcc that holds the GPU's code as data. It is apart from the launchers, so that NVRTC need not wait for them.

use crate::names::quoted;

pub struct Cuda<'a> {
    pub text: &'a str,
    pub options: &'a str,
    pub images: &'a [Image],
}

/// What NVRTC made of the text.
pub struct Image {
    pub capability: u32,
    pub is_ptx: bool,
    pub bytes: Vec<u8>,
}

/// The head of the function that puts the GPU's code into a module's table.
pub(crate) fn filler(unit: &str) -> (String, String) {
    let name = format!("gangway_{unit}_add_gpu_code");
    (format!("__attribute__((visibility(\"hidden\"))) void {name}(struct gw_module *module)"), name)
}

pub fn images_text(Cuda { text, options, images }: &Cuda, unit: &str) -> String {
    let (mut data, mut rows) = (String::new(), String::new());
    for (index, Image { capability, is_ptx, bytes }) in images.iter().enumerate() {
        // A string literal, which gcc reads far faster than a list of numbers.
        data += &format!("static const char image{index}[] __attribute__((aligned(64))) = {};\n", quoted(bytes));
        rows += &format!("  {{{capability}, {}, image{index}, {}}},\n", u32::from(*is_ptx), bytes.len());
    }
    let (header, (head, _), count) = (gangway_abi::c_header(), filler(unit), images.len());
    let (options, text) = (quoted(options), quoted(text));
    format!(
        "{header}{data}static const struct gw_image images[] = {{\n{rows}}};\n{head} {{\n  module->images = images;\n  \
         module->image_count = {count};\n  module->cuda_options = {options};\n  module->cuda_text = {text};\n}}\n"
    )
}
