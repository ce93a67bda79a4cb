//! Opening files, their views and their pointers.

use super::argument::{Given, Place, Ptr};
use super::integer::{Int, Ints};
use crate::abi::*;
use crate::model::comm::Comm;
use crate::model::datarep::Datarep;
use crate::model::datatype::Datatype;
use crate::model::error::{Class, Result, ensure, fail};
use crate::model::file::{self, File, Mode, NO_FILE, Open};
use crate::model::group::Group;
use crate::model::info::Info;
use crate::model::object::Ref;
use crate::model::process::{ensure_running, port};
use crate::model::view::{View, ensure_ordered};

impl Given<File> {
    pub(super) fn with<R>(self, work: impl FnOnce(&Open) -> Result<R>) -> Result<R> {
        self.live()?.open.as_ref().map_or_else(|| Err(self.invalid()), work)
    }
}

fn mode(amode: Int) -> Result<Mode> {
    let (bits, has) = (amode.into(), |flag| i32::from(amode) & flag != 0);
    let kinds = [MPI_MODE_RDONLY, MPI_MODE_WRONLY, MPI_MODE_RDWR].into_iter().filter(|&kind| has(kind)).count();
    ensure!(kinds == 1, Amode, "{amode}, but needs just one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    let mode = Mode {
        bits,
        reads: !has(MPI_MODE_WRONLY),
        writes: !has(MPI_MODE_RDONLY),
        creates: has(MPI_MODE_CREATE),
        is_exclusive: has(MPI_MODE_EXCL),
        is_temporary: has(MPI_MODE_DELETE_ON_CLOSE),
        appends: has(MPI_MODE_APPEND),
        is_sequential: has(MPI_MODE_SEQUENTIAL),
    };
    let creates = mode.creates || mode.is_exclusive;
    ensure!(mode.writes || !creates, Amode, "MPI_MODE_RDONLY can't go with MPI_MODE_CREATE or MPI_MODE_EXCL");
    ensure!(!has(MPI_MODE_RDWR) || !mode.is_sequential, Amode, "MPI_MODE_RDWR can't go with MPI_MODE_SEQUENTIAL");
    Ok(mode)
}

pub fn file_open(comm: Given<Comm>, name: Ptr<u8>, amode: Int, info: Given<Info>, place: Place<File>) -> Result {
    let open = || {
        let comm = comm.intra()?;
        place.write(Handle::NULL)?;
        place.publish(Ref::new(File::open(&port(), &comm, name.text()?, mode(amode)?, &info.hints()?)?))
    };
    ensure_running()?;
    open().map_err(|error| error.on(&NO_FILE))
}

pub fn file_close(place: Place<File>) -> Result {
    // The file is dropped first, or the host's time to close it would count as computation.
    let (port, file) = place.given()?.live().map(|file| (port(), file))?;
    let closed = place.given()?.with(|open| Ok(open.close(&port))).map_err(|error| error.on(&file))?;
    place.retire().and(closed).map_err(|error| error.on(&file))
}

pub fn file_delete(name: Ptr<u8>, _info: Given<Info>) -> Result {
    ensure_running()?;
    name.text().and_then(|name| file::delete(&port(), name)).map_err(|error| error.on(&NO_FILE))
}

pub fn file_set_size(file: Given<File>, size: Int) -> Result {
    file.with(|open| open.resize(&port(), size.natural(Class::Arg)? as u64, true))
}

pub fn file_preallocate(file: Given<File>, size: Int) -> Result {
    file.with(|open| open.resize(&port(), size.natural(Class::Arg)? as u64, false))
}

pub fn file_get_size(file: Given<File>, size: Ints) -> Result {
    file.with(|open| size.write(open.size()?))
}

pub fn file_sync(file: Given<File>) -> Result {
    file.with(|_| {
        file::sync(&port());
        Ok(())
    })
}

pub fn file_get_group(file: Given<File>, group: Place<Group>) -> Result {
    file.with(|open| group.publish(Group::of(open.comm.group().clone(), &open.comm.session)))
}

pub fn file_get_amode(file: Given<File>, amode: Ints) -> Result {
    file.with(|open| amode.write(open.mode.bits))
}

pub fn file_set_info(file: Given<File>, info: Given<Info>) -> Result {
    file.with(|open| info.hints().map(|hints| open.take_hints(&hints)))
}

pub fn file_get_info(file: Given<File>, info: Place<Info>) -> Result {
    file.with(|open| info.publish(Ref::new(open.hints.clone())))
}

pub fn file_set_atomicity(file: Given<File>, flag: Int) -> Result {
    file.with(|open| open.set_atomic(&port(), flag.is_true()))
}

pub fn file_get_atomicity(file: Given<File>, flag: Ints) -> Result {
    file.with(|open| flag.write(open.is_atomic.get()))
}

pub fn file_set_view(
    file: Given<File>,
    displacement: Int,
    etype: Given<Datatype>,
    filetype: Given<Datatype>,
    datarep: Ptr<u8>,
    info: Given<Info>,
) -> Result {
    file.with(|open| {
        let (is_current, port) = (displacement.is(MPI_DISPLACEMENT_CURRENT), port());
        ensure!(!is_current || open.mode.is_sequential, Arg, "MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL");
        let start = if is_current { 0 } else { displacement.natural(Class::Arg)? as u64 };
        for datatype in [etype, filetype] {
            ensure_ordered(datatype.name, &datatype.committed()?.shape, open.mode.writes)?;
        }
        let view = View::new(start, etype.committed()?, filetype.committed()?, Datarep::named(datarep.text()?)?)?;
        open.take_hints(&info.hints()?);
        open.set_view(&port, view, is_current);
        Ok(())
    })
}

pub fn file_get_view(
    file: Given<File>,
    displacement: Ints,
    etype: Place<Datatype>,
    filetype: Place<Datatype>,
    datarep: Ptr<u8>,
) -> Result {
    let view = file.with(|open| Ok(open.view()))?;
    displacement.write(view.displacement)?;
    etype.publish(view.etype.clone())?;
    filetype.publish(view.filetype.clone())?;
    datarep.write_text(&view.datarep.name, MPI_MAX_DATAREP_STRING).map(drop)
}

pub fn file_get_type_extent(file: Given<File>, datatype: Given<Datatype>, extent: Ints) -> Result {
    let (view, shape) = (file.with(|open| Ok(open.view()))?, &datatype.find()?.shape);
    let (native, size) = (shape.size() as i128, view.datarep.size_of(shape)? as i128);
    extent.write(if native == 0 { shape.extent() as i128 } else { shape.extent() as i128 * size / native })
}

/// Gives the position that a seek leads to from the current one, unless that is negative.
fn seeking(open: &Open, offset: Int, whence: Int) -> Result<impl Fn(u64) -> Option<u64>> {
    open.ensure_seekable()?;
    let is_known = matches!(whence.into(), MPI_SEEK_SET | MPI_SEEK_CUR | MPI_SEEK_END);
    ensure!(is_known, Arg, "{whence}: use MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END");
    Ok(move |current: u64| match whence.into() {
        MPI_SEEK_SET => offset.value.try_into().ok(),
        MPI_SEEK_CUR => current.checked_add_signed(offset.value),
        _ => open.view().end(open.size().ok()?).checked_add_signed(offset.value),
    })
}

pub fn file_seek(file: Given<File>, offset: Int, whence: Int) -> Result {
    file.with(|open| {
        let Some(position) = seeking(open, offset, whence)?(open.position.get()) else { return before_start(offset) };
        open.position.set(position);
        Ok(())
    })
}

pub fn file_seek_shared(file: Given<File>, offset: Int, whence: Int) -> Result {
    let is_done = file.with(|open| open.seek_shared(&port(), offset.value as u64, seeking(open, offset, whence)?))?;
    if is_done { Ok(()) } else { before_start(offset) }
}

fn before_start(offset: Int) -> Result {
    fail!(Arg, "{offset}, which leads to before the start of the view")
}

pub fn file_get_position(file: Given<File>, position: Ints) -> Result {
    file.with(|open| open.ensure_seekable().and_then(|()| position.write(open.position.get())))
}

pub fn file_get_position_shared(file: Given<File>, position: Ints) -> Result {
    file.with(|open| position.write(open.advance_shared(&port(), 0)))
}

pub fn file_get_byte_offset(file: Given<File>, position: Int, offset: Ints) -> Result {
    file.with(|open| offset.write(open.view().offset_of(position.natural(Class::Arg)? as u64)))
}
