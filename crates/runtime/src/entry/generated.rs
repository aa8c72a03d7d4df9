//! What generated code calls. `gangway_abi` says what each function does and asks.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Mutex;

use gangway_abi as abi;
use gangway_abi::{Action, Control, DataOperation, Element, Heap};

use crate::comparison::Elements;
use crate::data::Clause;
use crate::device::Launch;
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::program::{self, Kernel, Module, Origin, Site, Text, slice};
use crate::region::Region;
use crate::report::{self, or_stop};
use crate::{directive, heap, lock, selection, series};

const _: abi::gw_register = gw_register;
const _: abi::gw_data = gw_data;
const _: abi::gw_wait = gw_wait;
const _: abi::gw_control = gw_control;
const _: abi::gw_region_begin = gw_region_begin;
const _: abi::gw_region_map = gw_region_map;
const _: abi::gw_region_pass = gw_region_pass;
const _: abi::gw_region_scratch = gw_region_scratch;
const _: abi::gw_region_scratch_for = gw_region_scratch_for;
const _: abi::gw_region_turn = gw_region_turn;
const _: abi::gw_region_launch = gw_region_launch;
const _: abi::gw_region_end = gw_region_end;
const _: abi::gw_series_begin = gw_series_begin;
const _: abi::gw_series_end = gw_series_end;
const _: abi::gw_heap_allocate = gw_heap_allocate;
const _: abi::gw_heap_bytes = gw_heap_bytes;
const _: abi::gw_heap_free = gw_heap_free;
const _: abi::gw_fail = gw_fail;
const _: abi::gw_fail_index = gw_fail_index;

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_register(module: *mut abi::Module) {
    // SAFETY: the ABI's contract.
    let module = unsafe { Module::from_ptr(module) };
    program::register(module).unwrap_or_else(|error| report::stop(None, &error));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_data(site: *const abi::Site, operation: u32, items: *mut abi::Item, count: u32, queue: i64) {
    // SAFETY: the ABI's contract.
    let (origin, items) = unsafe { (origin(site), Items::new(items, count)) };
    or_stop(origin, || {
        let operation = known(DataOperation::from_repr(operation))?;
        let clauses = items.clauses().collect::<Result<_>>()?;
        directive::data(origin, operation, site as usize, clauses, queue, |clauses| items.set_device_bases(clauses))
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_wait(site: *const abi::Site, device: i64, queues: *const i64, count: u32, queue: i64) {
    // SAFETY: the ABI's contract.
    let (origin, queues) = unsafe { (origin(site), slice(queues, count as usize)) };
    or_stop(origin, || directive::wait(origin, (device >= 0).then_some(device), (count > 0).then_some(queues), queue));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_control(site: *const abi::Site, control: u32, device_type: i32, has_number: u32, number: i64) {
    // SAFETY: the ABI's contract.
    let origin = unsafe { origin(site) };
    let number = (has_number != 0).then_some(number);
    or_stop(origin, || match known(Control::from_repr(control))? {
        Control::Init => directive::init(origin, device_type, number),
        Control::Shutdown => directive::shut_down(origin, device_type, number),
        Control::SetDevice => directive::set_device(origin, device_type, number),
        Control::SetDefaultQueue => number.map_or(Ok(()), selection::set_default_queue),
        Control::ShareMemory => crate::openmp::share_memory(origin),
        Control::BorrowDevice | Control::ReturnDevice => crate::openmp::borrow(number),
    });
}

/// The addresses of boxes that held a region, kept so that a launch allocates nothing.
static SPARE_BOXES: Mutex<Vec<usize>> = Mutex::new(Vec::new());

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_region_begin(
    region: *mut abi::Region,
    site: *const abi::Site,
    module: *mut abi::Module,
    offload: u32,
    queue: i64,
) {
    if report::is_stopping() {
        report::exit_at_once();
    }
    // SAFETY: the ABI's contract.
    let (site, module) = unsafe { (Site::from_ptr(site), Module::from_ptr(module)) };
    let begun = or_stop(Origin::Directive(site), || Region::begin(site, module, offload != 0, queue));
    let spare = lock(&SPARE_BOXES).pop().map(|address| address as *mut MaybeUninit<Region>);
    let state = spare.unwrap_or_else(|| Box::into_raw(Box::new_uninit()));
    // SAFETY: the box is ours until `gw_region_end`, and the launcher's record is writable.
    unsafe {
        let begun = (*state).write(begun);
        region.write(abi::Region {
            is_gpu: begun.accelerator.kind.is_gpu().into(),
            processors: begun.accelerator.device.properties().processors,
            scratch_budget: begun.scratch_budget as i64,
            finished: begun.finished_counter(),
            state: state.cast(),
        });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_region_map(region: *mut abi::Region, items: *mut abi::Item, count: u32) {
    // SAFETY: the ABI's contract.
    let (region, items) = unsafe { (&mut *running(region), Items::new(items, count)) };
    or_stop(region.origin(), || {
        if !region.accelerator.kind.is_gpu() && items.share_in_place() {
            return region.map(std::iter::empty()).map(drop);
        }
        region.map(items.clauses()).map(|clauses| items.set_device_bases(clauses))
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_region_pass(record: *mut abi::Region, items: *mut abi::Item, count: u32) -> u32 {
    // SAFETY: the ABI's contract.
    let (region, record, items) =
        unsafe { (&mut *running(record), &mut *record, std::slice::from_raw_parts_mut(items, count as usize)) };
    let elements = items.iter().map(|item| Elements {
        kind: Element::from_repr(item.element).unwrap_or(Element::Mixed),
        bytes: item.section.element_bytes.max(1) as usize,
    });
    let Some(bases) = or_stop(region.origin(), || region.next_pass(elements)) else { return 0 };
    items.iter_mut().zip(bases).for_each(|(item, base)| item.device_base = base as *mut c_void);
    let (is_gpu, processors) = region.processors();
    (record.is_gpu, record.processors, record.finished) = (is_gpu.into(), processors, region.finished_counter());
    1
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_region_scratch(region: *mut abi::Region, bytes: i64, purpose: *const c_char) -> *mut c_void {
    // SAFETY: the ABI's contract.
    let (region, purpose) = unsafe { (&mut *running(region), Text::from_ptr(purpose)) };
    or_stop(region.origin(), || region.scratch(None, bytes.max(0) as usize, purpose)) as *mut c_void
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_region_scratch_for(
    region: *mut abi::Region,
    slot: u32,
    bytes: i64,
    purpose: *const c_char,
) -> *mut c_void {
    // SAFETY: the ABI's contract.
    let (region, purpose) = unsafe { (&mut *running(region), Text::from_ptr(purpose)) };
    or_stop(region.origin(), || region.scratch(Some(slot), bytes.max(0) as usize, purpose)) as *mut c_void
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_region_fetch(region: *mut abi::Region, to: *mut c_void, from: *const c_void, bytes: u64) {
    // SAFETY: the ABI's contract.
    let region = unsafe { &*running(region) };
    or_stop(region.origin(), || region.fetch(to as usize..to as usize + bytes as usize, from as usize));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_region_turn(region: *mut abi::Region) -> u32 {
    // SAFETY: the ABI's contract.
    unsafe { &*running(region) }.turn().into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_region_launch(
    region: *mut abi::Region,
    site: *const abi::Site,
    kernel: *mut abi::Kernel,
    shape: *const abi::Shape,
    arguments: *const c_void,
    argument_bytes: u64,
) {
    // SAFETY: the ABI's contract.
    let (region, site, kernel, shape) =
        unsafe { (&*running(region), Site::from_ptr(site), Kernel::from_ptr(kernel), *shape) };
    let (module, may_linger, argument_bytes) = (region.module, region.is_in_series, argument_bytes as usize);
    let launch = Launch { site, module, kernel, shape, arguments, argument_bytes, may_linger };
    or_stop(Origin::Directive(site), || region.launch(&launch));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_region_end(region: *mut abi::Region) {
    // SAFETY: the ABI's contract. The region is not used again, so it may move out of its box.
    let (state, region) = unsafe { (running(region), running(region).read()) };
    lock(&SPARE_BOXES).push(state as usize);
    or_stop(region.origin(), || region.end());
}

#[unsafe(no_mangle)]
extern "C" fn gw_series_begin() {
    series::begin();
}

#[unsafe(no_mangle)]
extern "C" fn gw_series_end(_guard: *mut c_void) {
    series::end().into_iter().for_each(|last| or_stop(last.1.origin, || series::finish(last)));
}

#[unsafe(no_mangle)]
extern "C" fn gw_heap_allocate(heap: u32, bytes: u64) -> *mut c_void {
    let origin = Origin::Call("malloc");
    or_stop(origin, || heap::allocate(origin, known(Heap::from_repr(heap))?, bytes as usize)).unwrap_or(0)
        as *mut c_void
}

#[unsafe(no_mangle)]
extern "C" fn gw_heap_bytes(address: *const c_void) -> u64 {
    heap::size_of(address as usize).unwrap_or(0) as u64
}

#[unsafe(no_mangle)]
extern "C" fn gw_heap_free(address: *mut c_void) -> u32 {
    heap::free(address as usize).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_note(site: *const abi::Site, message: *const c_char) {
    // SAFETY: the ABI's contract.
    let (origin, message) = unsafe { (origin(site), CStr::from_ptr(message)) };
    crate::findings::note_once(origin, message.to_string_lossy());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_fail(site: *const abi::Site, message: *const c_char) {
    // SAFETY: the ABI's contract.
    let (origin, message) = unsafe { (origin(site), CStr::from_ptr(message)) };
    report::stop(Some(origin), &Error::Execution(message.to_string_lossy().into_owned()));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_fail_index(
    site: *const abi::Site,
    name: *const c_char,
    dimension: i32,
    index: i64,
    lower: i64,
    extent: i64,
) {
    // SAFETY: the ABI's contract.
    let (origin, name) = unsafe { (origin(site), Text::from_ptr(name)) };
    let upper = lower.wrapping_add(extent).wrapping_sub(1);
    let message = format!("subscript {dimension} of `{name}` is {index}, outside its bounds {lower} to {upper}");
    report::stop(Some(origin), &Error::Execution(message));
}

/// # Safety
/// `site` is one of generated code's.
unsafe fn origin(site: *const abi::Site) -> Origin {
    // SAFETY: the caller's promise.
    Origin::Directive(unsafe { Site::from_ptr(site) })
}

/// # Safety
/// `gw_region_begin` filled the record.
unsafe fn running(region: *mut abi::Region) -> *mut Region {
    // SAFETY: the caller's promise.
    unsafe { (*region).state.cast() }
}

fn known<T>(code: Option<T>) -> Result<T> {
    code.ok_or_else(|| Error::Internal(format!("generated code passed an unknown {}", std::any::type_name::<T>())))
}

/// A directive's items, for the length of one call.
struct Items {
    start: *mut abi::Item,
    count: usize,
}

impl Items {
    /// # Safety
    /// They are writable, and their names and sections are valid.
    unsafe fn new(start: *mut abi::Item, count: u32) -> Self {
        Self { start, count: count as usize }
    }

    fn clauses(&self) -> impl Iterator<Item = Result<Clause>> {
        // SAFETY: the promise made to `new`.
        (0..self.count).map(|index| unsafe { clause(&*self.start.add(index)) })
    }

    /// Gives whether the CPU can use all of them where they are, whatever their sections.
    fn share_in_place(&self) -> bool {
        (0..self.count).all(|index| {
            // SAFETY: the promise made to `new`.
            let item = unsafe { &mut *self.start.add(index) };
            item.device_base = item.base;
            item.action != Action::FirstPrivate as u32
        })
    }

    fn set_device_bases(&self, clauses: &[Clause]) {
        for (index, clause) in clauses.iter().take(self.count).enumerate() {
            // SAFETY: the promise made to `new`.
            unsafe { (*self.start.add(index)).device_base = clause.device_base as *mut c_void };
        }
    }
}

/// # Safety
/// The item's name and section are valid.
unsafe fn clause(item: &abi::Item) -> Result<Clause> {
    // SAFETY: the caller's promise.
    let (name, section) = unsafe { (Text::from_ptr(item.name), layout(&item.section)) };
    let action = known(Action::from_repr(item.action))?;
    // The bounds of an absent argument, or of a bare pointer, may be anything.
    let unread = item.base.is_null()
        || matches!(action, Action::Lookup | Action::DevicePointer | Action::Attach | Action::Detach);
    let section = section.or_else(|| unread.then(Layout::default));
    let section =
        section.ok_or(Error::InvalidSection { name, fault: "is larger than any memory: check its bounds" })?;
    let mut clause = Clause::new(name, action, item.flags, item.base as usize, section);
    let holder = item.holder as usize;
    clause.holder = (holder != 0).then(|| holder..holder + (item.holder_bytes as usize).max(size_of::<usize>()));
    Ok(clause)
}

/// # Safety
/// The section's dimensions and rows are valid.
unsafe fn layout(section: &abi::Section) -> Option<Layout> {
    // SAFETY: the caller's promise.
    unsafe {
        let mut whole =
            Layout::new(section.offset, section.element_bytes, slice(section.dimensions, section.rank as usize))?;
        if let Some(rows) = section.rows.as_ref() {
            whole.rows = Some(Box::new(layout(rows)?));
        }
        Some(whole)
    }
}
