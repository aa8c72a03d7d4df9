//! One launch on the emulator: its blocks run one at a time, on the calling thread.
#![allow(unsafe_code)]

use gangway_abi::{EmuEntry, EmuThread, Triple};

use super::fibers::{self, Deadlock, Meeting, Stacks};
use super::hooks::{self, Lent};
use super::ledger::{Ledger, Standing, Thread, Watch};
use crate::device::{Kind, Launch};
use crate::error::{Error, Result};
use crate::host_memory;
use crate::program::Site;

const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const MAX_BLOCK_THREADS: u64 = 1024;
const MAX_PARAMETER_BYTES: usize = 32764;

pub struct Grid {
    site: Site,
    entry: EmuEntry,
    synchronizes: bool,
    size: Triple,
    block_size: Triple,
    /// A copy, aligned for any member.
    arguments: Vec<u128>,
}

impl Grid {
    pub fn new(launch: &Launch) -> Result<Self> {
        let not_built = || Error::NotBuiltFor { what: launch.module.source().to_string(), kind: Kind::Emu };
        let entry = launch.kernel.emu_entry().ok_or_else(not_built)?;
        check_limits(launch)?;
        let mut arguments = vec![0u128; launch.argument_bytes.div_ceil(size_of::<u128>())];
        host_memory::copy(arguments.as_mut_ptr() as usize, launch.arguments as usize, launch.argument_bytes);
        let [x, y, z] = launch.grid();
        Ok(Self {
            site: launch.site,
            entry,
            synchronizes: launch.kernel.synchronizes(),
            size: Triple { x, y, z },
            block_size: Triple { x: launch.shape.vector, y: launch.shape.workers, z: 1 },
            arguments,
        })
    }

    pub fn run(&self, ledger: &mut Ledger, standing: Standing) -> Result<()> {
        let arguments = self.arguments.as_ptr_range();
        let mut watch = Watch::new(ledger, standing, arguments.start as usize..arguments.end as usize);
        hooks::lend(&mut watch, |watch| self.run_blocks(watch))
    }

    fn run_blocks(&self, watch: Lent) -> Result<()> {
        let meet = |meeting| {
            watch.with(|watch| match meeting {
                Meeting::Block => watch.ledger.clock.pass_barrier(),
                Meeting::Warp(warp) => watch.ledger.clock.pass_warp_operation(warp),
            })
        };
        let threads = volume(self.block_size);
        let mut stacks = Stacks::take(if self.synchronizes { threads } else { 0 })?;
        for (turn, block) in scrambled(volume(self.size), 0).enumerate() {
            watch.with(|watch| watch.ledger.clock.start_gang());
            let run_thread = |thread| self.run_thread(watch, block, thread);
            if self.synchronizes {
                fibers::run_block(&mut stacks, turn, &run_thread, &meet)
                    .map_err(|deadlock| self.deadlock(block, deadlock))?;
            } else {
                scrambled(threads, turn).for_each(run_thread);
            }
        }
        Ok(())
    }

    fn run_thread(&self, watch: Lent, block: usize, number: usize) {
        let thread = EmuThread {
            thread: position(number, self.block_size),
            block: position(block, self.size),
            block_size: self.block_size,
            grid_size: self.size,
        };
        watch.with(|watch| watch.thread = Thread { number, stack_top: &raw const thread as usize });
        // SAFETY: the launcher made the arguments for this kernel.
        unsafe { (self.entry)(self.arguments.as_ptr().cast(), &thread) }
    }

    fn deadlock(&self, block: usize, Deadlock { at_barrier, at_shuffle }: Deadlock) -> Error {
        Error::Execution(format!(
            "deadlock in gang {block} of the kernel at {}: thread {at_barrier} waits at a barrier, while thread \
             {at_shuffle} of the same warp waits for it in a warp operation",
            self.site
        ))
    }
}

/// What CUDA would refuse.
fn check_limits(launch: &Launch) -> Result<()> {
    let (grid, workers, vector) = (launch.grid(), launch.shape.workers, launch.shape.vector);
    let fault = if grid.iter().zip(MAX_GRID).any(|(&count, limit)| !(1..=limit).contains(&count)) {
        format!("a grid of {grid:?} gangs, where the most is {MAX_GRID:?}")
    } else if !(1..=MAX_BLOCK_THREADS).contains(&(u64::from(workers) * u64::from(vector))) {
        format!("{workers} workers of {vector} lanes, where the most is {MAX_BLOCK_THREADS} threads")
    } else if launch.argument_bytes > MAX_PARAMETER_BYTES {
        format!("{} bytes of arguments, where the most is {MAX_PARAMETER_BYTES}", launch.argument_bytes)
    } else {
        return Ok(());
    };
    Err(Error::Execution(format!("a GPU cannot launch {fault}")))
}

/// The numbers below `count`, from the middle: downwards on even turns, upwards on odd ones. No number is always
/// first or last, so code that relies on an order goes wrong here as it would on a GPU.
pub fn scrambled(count: usize, turn: usize) -> impl Iterator<Item = usize> {
    let middle = count / 2;
    (0..count).map(move |step| {
        let unwrapped = if turn.is_multiple_of(2) { middle + count - step } else { middle + step };
        if unwrapped >= count { unwrapped - count } else { unwrapped }
    })
}

fn volume(size: Triple) -> usize {
    size.x as usize * size.y as usize * size.z as usize
}

fn position(index: usize, size: Triple) -> Triple {
    let (width, height) = (size.x as usize, size.y as usize);
    if index < width {
        return Triple { x: index as u32, y: 0, z: 0 };
    }
    Triple { x: (index % width) as u32, y: (index / width % height) as u32, z: (index / width / height) as u32 }
}
