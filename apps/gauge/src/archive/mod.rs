//! NERSC and ILDG files. Each rank reads and writes its own sites, a few rows at a time.

mod checksum;
mod format;
mod header;
mod ildg;
mod lime;
mod nersc;

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

pub use checksum::Checksum;
pub use format::{Container, Format};
pub use header::Label;
use header::{CONVERT, Fault, Header, Source};
use maquette_grid::{SharedFile, World};

use crate::{Error, GaugeField, Lattice, Site, Su3, by};

/// Rows that follow each other in the file are read together, up to this many bytes.
const BATCH: usize = 1 << 18;
/// How far from SU(3) a link may be. Single precision leaves it about 10⁻⁷ away.
const NEAR_SU3: f64 = 1e-3;
/// How far a header's plaquette may be from the links', as in QDP++ and Grid.
const NEAR_STATED: f64 = 1e-5;
/// The first bytes of files that are mistaken for ours, what they are, and the cure.
const STRANGERS: [(&[u8], &str, &str); 6] = [
    (b"\x1f\x8b", "compressed by gzip", "unpack it first"),
    (b"\x28\xb5\x2f\xfd", "compressed by zstd", "unpack it first"),
    (b"\0\0\x4e\x87", "in MILC's own format", CONVERT),
    (b"\x87\x4e\0\0", "in MILC's own format", CONVERT),
    (b"MAQGRID", "a checkpoint", "give heatbath --save-every, to get fields"),
    (b"version https://git-lfs", "a pointer of Git LFS", "run git lfs pull"),
];

/// A file whose header is sound, and whose length fits it.
#[derive(Clone, Debug)]
pub struct Archive {
    path: PathBuf,
    header: Header,
}

impl Archive {
    /// Tells the format by the contents. Collective.
    pub fn open(world: &World, path: &Path) -> Result<Self, Error> {
        let header = world.agree(read_header(path).map_err(|fault| refusal(path, fault)))?;
        Ok(Self { path: path.into(), header })
    }

    /// Its lattice's extents.
    pub fn size(&self) -> [usize; 4] {
        self.header.size
    }

    /// Its kind.
    pub fn format(&self) -> Format {
        self.header.format
    }

    /// The checksum that [`Self::read`] verifies, if it has one.
    pub fn checksum(&self) -> Option<Checksum> {
        self.header.checksum
    }

    /// Which field it says it is.
    pub fn label(&self) -> &Label {
        &self.header.label
    }

    /// For a file whose writer is known to get the checksum wrong. The other checks remain.
    pub fn ignore_checksum(&mut self) {
        self.header.checksum = None;
    }

    /// What a user should know of it.
    pub fn warning(&self) -> Option<String> {
        let (path, Header { fields, checksum, .. }) = (self.path.display(), &self.header);
        let several = (*fields > 1).then(|| format!("{path} holds {fields} fields, and only the first is read"));
        several.or(checksum.is_none().then(|| format!("{path} is read with no checksum, so slight damage goes unseen")))
    }

    /// Verifies the checksum, that every link is in SU(3), and the means that the header states. Collective.
    pub fn read(&self, lattice: &Lattice) -> Result<GaugeField, Error> {
        let refuse = |fault| refusal(&self.path, fault);
        if lattice.size() != self.size() {
            let problem = format!("its lattice is {}, and this run's is {}", by(self.size()), by(lattice.size()));
            return Err(refuse(Fault(problem, "give fields of one size")));
        }
        let (world, mut field) = (lattice.world(), GaugeField::zeroed(lattice)?);
        let found = world.agree(self.read_block(&mut field).map_err(refuse))?.total(world);
        if let Some(stated) = self.checksum().filter(|&stated| stated != found) {
            return Err(refuse(Fault::damaged(format!("its checksum is {stated}, and its links give {found}"))));
        }
        world.agree(check_links(&field).map_err(refuse))?;
        field.refresh();
        self.check_means(&field).map_err(refuse)?;
        Ok(field)
    }

    fn read_block(&self, field: &mut GaugeField) -> Result<Checksum, Fault> {
        let (Header { format, offset, .. }, lattice) = (&self.header, field.lattice.clone());
        let (file, length, mut checksum) = (File::open(&self.path)?, lattice.block().size[0], Checksum::empty(*format));
        let (mut rows, row_bytes) = (lattice.block().rows().peekable(), length * format.site_bytes());
        let mut bytes = Vec::new();
        while let Some(first) = rows.next() {
            let (index, mut batch) = (lattice.index(first), vec![first]);
            while batch.len() * row_bytes < BATCH
                && let Some(row) = rows.next_if(|&row| lattice.index(row) == index + batch.len() * length)
            {
                batch.push(row);
            }
            bytes.resize(batch.len() * row_bytes, 0);
            file.read_exact_at(&mut bytes, offset + (index * format.site_bytes()) as u64)?;
            checksum.add(*format, index, &bytes);
            for (row, bytes) in batch.into_iter().zip(bytes.chunks(row_bytes)) {
                let links = field.row_mut(row).as_flattened_mut().iter_mut();
                links.zip(bytes.chunks(format.link_bytes())).for_each(|(link, bytes)| *link = format.decode(bytes));
            }
        }
        Ok(checksum)
    }

    /// NERSC's checksum is a plain sum, which does not notice links that have changed places.
    fn check_means(&self, field: &GaugeField) -> Result<(), Fault> {
        let Header { plaquette, link_trace, .. } = self.header;
        let Some(means) = plaquette.or(link_trace).map(|_| field.means()) else { return Ok(()) };
        for (key, stated, found) in
            [("PLAQUETTE", plaquette, means.plaquette), ("LINK_TRACE", link_trace, means.link_trace)]
        {
            if let Some(stated) =
                stated.filter(|stated| (stated.value - found).abs() > stated.rounding.max(NEAR_STATED))
            {
                return Err(Fault::damaged(format!("its {key} is {}, and its links give {found:.10}", stated.value)));
            }
        }
        Ok(())
    }
}

fn refusal(path: &Path, Fault(problem, cure): Fault) -> Error {
    Error::File { path: path.into(), problem, cure }
}

fn read_header(path: &Path) -> Result<Header, Fault> {
    let found = fs::metadata(path)?;
    if !found.is_file() {
        return Err(Fault("it is not a plain file".into(), "name the file of a field, and not a folder or a pipe"));
    }
    let source = Source { file: File::open(path)?, length: found.len() };
    match source.read(0, 256)? {
        start if start.starts_with(&lime::MAGIC) => ildg::read(&source),
        start if nersc::recognises(&start) => nersc::read(&source),
        start if start.is_empty() => Err(Fault::cut_short("it is empty")),
        start => Err(match STRANGERS.iter().find(|stranger| start.starts_with(stranger.0)) {
            Some((_, what, cure)) => Fault(format!("it is {what}"), cure),
            None => Fault("it starts with neither NERSC's BEGIN_HEADER nor LIME's magic number".into(), CONVERT),
        }),
    }
}

/// Infinite if it holds a NaN.
fn distance_from_su3(link: &Su3) -> f64 {
    (*link - link.unitarised()).norm().min(f64::INFINITY)
}

fn check_links(field: &GaugeField) -> Result<(), Fault> {
    let mut links = field.lattice.sites().flat_map(|site| (0..4).map(move |axis| (site, axis)));
    let is_astray = |&(site, axis): &(Site, usize)| distance_from_su3(field.link(site, axis)) > NEAR_SU3;
    links.find(is_astray).map_or(Ok(()), |(site, axis)| {
        let how = format!("the link along {} at the site {site:?} is not in SU(3)", ["x", "y", "z", "t"][axis]);
        Err(Fault(format!("it is damaged, or its header is wrong: {how}"), header::GET_AGAIN))
    })
}

impl GaugeField {
    /// Writes a file whole or not at all, in a format that [`Format::is_writable`]. Collective.
    pub fn write(&self, path: &Path, format: Format, label: &Label) -> Result<Checksum, Error> {
        assert!(format.is_writable(), "{format} cannot be written");
        let (world, size) = (self.lattice.world(), self.lattice.size());
        let means = (format.container == Container::Nersc).then(|| self.means());
        let surroundings = |checksum| match (checksum, &means) {
            (Checksum::Nersc(sum), Some(means)) => [nersc::header(format, size, means, label, sum), Vec::new()],
            (Checksum::Scidac(sums), _) => [ildg::header(format, size, label), ildg::trailer(sums)],
            (Checksum::Nersc(_), None) => unreachable!("NERSC files have means"),
        };
        let (mut file, mut checksum) = (SharedFile::create(world, path)?, Checksum::empty(format));
        let (offset, block) = (surroundings(checksum)[0].len() as u64, self.lattice.block());
        let mut bytes = vec![0; block.size[0] * format.site_bytes()];
        for row in block.rows() {
            let (index, links) = (self.lattice.index(row), self.row(row).as_flattened().iter());
            links.zip(bytes.chunks_mut(format.link_bytes())).for_each(|(link, bytes)| format.encode(link, bytes));
            checksum.add(format, index, &bytes);
            file.write_at(offset + (index * format.site_bytes()) as u64, &bytes);
        }
        let checksum = checksum.total(world);
        if world.is_root() {
            let [header, trailer] = surroundings(checksum);
            file.write_at(0, &header);
            file.write_at(offset + format.bytes(size), &trailer);
        }
        file.commit()?;
        Ok(checksum)
    }
}
