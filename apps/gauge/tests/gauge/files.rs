//! Files of our own, files made here as other programs make them, and damaged ones.

use std::fs;

use maquette_gauge::{Archive, Container, Format, GaugeField, Label, Lattice};
use maquette_grid::World;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{SHARES, SIZE, distance, hot, on_ranks};

const SMALL: [usize; 4] = [2, 4, 2, 2];
const ILDG_FORMAT: &str = "\n<?xml version=\"1.0\"?>\n<ildgFormat xmlns=\"http://www.lqcd.org/ildg\">
  <version> 1.0 </version> <field> su3gauge </field> <precision> 64 </precision>
  <lx> 2 </lx> <ly> 4 </ly> <lz> 2 </lz> <lt> 2 </lt> </ildgFormat>\0";

fn formats() -> impl Iterator<Item = Format> {
    let all = [Container::Nersc, Container::Ildg].into_iter().flat_map(|container| {
        (0..8).map(move |at| Format { container, rows: 2 + at % 2, bits: 32 << (at / 2 % 2), big_endian: at < 4 })
    });
    all.filter(|format| format.is_writable())
}

fn written(field: &GaugeField, format: Format) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    field.write(file.path(), format, &Label::default()).unwrap();
    fs::read(file.path()).unwrap()
}

fn read(bytes: &[u8]) -> Result<(Archive, GaugeField), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(file.path(), bytes).unwrap();
    let archive = Archive::open(&World::alone(), file.path()).map_err(|error| error.to_string())?;
    let field = archive.read(&Lattice::alone(archive.size()).unwrap()).map_err(|error| error.to_string())?;
    Ok((archive, field))
}

#[track_caller]
fn holds_the_field(bytes: &[u8]) -> Archive {
    let (archive, field) = read(bytes).unwrap();
    assert!(distance(&field, &hot(SMALL)) < if archive.format().bits == 32 { 3e-7 } else { 1e-15 });
    archive
}

#[track_caller]
fn is_refused(bytes: &[u8], cause: &str) {
    let error = read(bytes).map(|(archive, _)| archive).unwrap_err();
    assert!(error.contains(cause) && error.contains("help: "), "{error}");
}

/// The links in the formats' order, and NERSC's checksum.
fn links(Format { rows, bits, big_endian, .. }: Format) -> (Vec<u8>, u32) {
    let (field, mut bytes, mut sum) = (hot(SMALL), Vec::new(), 0_u32);
    for link in field.lattice().sites().flat_map(|site| [0, 1, 2, 3].map(|axis| *field.link(site, axis))) {
        for real in link.0[..rows].as_flattened().iter().flat_map(|entry| [entry.re, entry.im]) {
            let word = if bits == 32 { (real as f32).to_bits().into() } else { real.to_bits() };
            sum = sum.wrapping_add(word as u32).wrapping_add((word >> 32) as u32);
            let little = word.to_le_bytes().into_iter().take(bits / 8);
            if big_endian { bytes.extend(little.rev()) } else { bytes.extend(little) }
        }
    }
    (bytes, sum)
}

fn nersc(format: Format, more: &str) -> Vec<u8> {
    let (links, sum) = links(format);
    let sizes = "DIMENSION_1 = 2\nDIMENSION_2 = 4\nDIMENSION_3 = 2\nDIMENSION_4 = 2";
    [format!("BEGIN_HEADER\n{sizes}\nCHECKSUM = {sum:x}\n{more}\nEND_HEADER\n").into(), links].concat()
}

fn lime(records: &[(&str, &[u8])]) -> Vec<u8> {
    let record = |(kind, data): &(&str, &[u8])| {
        let (length, padding) = ((data.len() as u64).to_be_bytes(), &[0; 8][..data.len().wrapping_neg() % 8]);
        [b"\x45\x67\x89\xab\0\x01\xc0\0", &length[..], format!("{kind:\0<128}").as_bytes(), data, padding].concat()
    };
    records.iter().flat_map(record).collect()
}

fn replaced(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat()
}

#[test]
fn every_format_stores_its_links_by_the_rules_and_reads_them_back() {
    assert_eq!(formats().count(), 10);
    for format in formats() {
        let (file, (links, sum)) = (written(&hot(SMALL), format), links(format));
        assert!(file.windows(links.len()).any(|window| window == links), "{format}");
        let archive = holds_the_field(&file);
        assert_eq!((archive.format(), archive.warning()), (format, None));
        let sums = links.chunks(links.len() / 32).zip(0..).fold([0; 2], |[a, b], (site, index)| {
            let crc = crc32fast::hash(site);
            [a ^ crc.rotate_left(index % 29), b ^ crc.rotate_left(index % 31)]
        });
        let expected = if format.container == Container::Nersc { &[sum][..] } else { &sums };
        let expected = Vec::from_iter(expected.iter().map(|sum| format!("{sum:08x}"))).join(" ");
        assert_eq!(archive.checksum().unwrap().to_string(), expected);
    }
}

#[test]
fn any_ranks_write_the_same_file_and_read_the_same_field() {
    let (folder, whole) = (tempfile::tempdir().unwrap(), hot(SIZE));
    let path = folder.path().join("field");
    for (format, share) in [Format::ILDG, Format::NERSC].into_iter().flat_map(|format| SHARES.map(|at| (format, at))) {
        on_ranks(share, |lattice| {
            GaugeField::random(lattice, 7).unwrap().write(&path, format, &Label::default()).unwrap();
            let field = Archive::open(lattice.world(), &path).unwrap().read(lattice).unwrap();
            assert_eq!(distance(&field, &whole), 0.0);
        });
        assert!(fs::read(&path).unwrap() == written(&whole, format), "{format}, {share:?}");
    }
}

#[test]
fn a_nersc_header_may_leave_the_layout_open() {
    for format in formats().filter(|format| format.container == Container::Nersc) {
        for more in [String::new(), format!("FLOATING_POINT = IEEE{}", format.bits)] {
            assert_eq!(holds_the_field(&nersc(format, &more)).format(), format);
        }
    }
}

#[test]
fn a_nersc_header_may_be_typed_loosely() {
    let plaquette = format!("plaquette={:.2E}", hot(SMALL).plaquette()).replace('E', "D");
    let more = format!("\tdatatype=4d_su3_gauge_3X3 \r\n\r\nno sign\nCREATOR = a = é\nLINK_TRACE =\n{plaquette}");
    let file = replaced(&nersc(Format::NERSC, &more), "END_HEADER\n", "END_HEADER \r\n");
    holds_the_field(&nersc(Format { big_endian: false, ..Format::NERSC }, "FLOATING_POINT = IEEE64SMALL"));
    holds_the_field(&replaced(&replaced(&file, "BEGIN", "\u{feff}\nBEGIN"), "CHECKSUM = ", "Checksum = 0x"));
}

#[test]
fn lime_files_need_only_what_their_formats_require() {
    let (three, two) = (links(Format::ILDG).0, links(Format { rows: 2, ..Format::ILDG }).0);
    let bare = [("xlf-info", &b"odd"[..]), ("ildg-format", ILDG_FORMAT.as_bytes()), ("ildg-binary-data", &three)];
    assert!(holds_the_field(&lime(&bare)).warning().unwrap().contains("no checksum"));
    assert!(holds_the_field(&lime(&[bare, bare].concat())).warning().unwrap().contains("2 fields"));
    let reduced = ILDG_FORMAT.replace("<lx>", "<rows>2</rows><lx>");
    holds_the_field(&lime(&[("ildg-format", reduced.as_bytes()), ("ildg-binary-data", &two)]));
    let qio = replaced(&written(&hot(SMALL), Format::ILDG), "ildg-format", "some-record");
    let qio = replaced(&qio, "ildg-binary-data\0\0", "scidac-binary-data");
    assert_eq!(holds_the_field(&qio).format().container, Container::Scidac);
}

#[test]
fn a_label_stays_text() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let label =
        |text: &str| Label { ensemble: text.into(), description: "é".into(), sequence: 9, name: "lfn://a".into() };
    for format in [Format::ILDG, Format::NERSC] {
        hot(SMALL).write(file.path(), format, &label("<a> &\nEND_HEADER")).unwrap();
        assert_eq!(*holds_the_field(&fs::read(file.path()).unwrap()).label(), label("<a> & END HEADER"));
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let [nersc, ildg] = [Format::NERSC, Format::ILDG].map(|format| written(&hot(SMALL), format));
    for file in [&nersc, &ildg] {
        let mut flipped = file.clone();
        flipped[file.len() / 2] ^= 1;
        is_refused(&flipped, "its checksum is");
        is_refused(&file[..file.len() / 2], "cut short");
        is_refused(&[&file[..], b"more"].concat(), "damaged");
    }
    let mut swapped = nersc.clone();
    swapped[nersc.len() - 288..].rotate_left(144);
    is_refused(&swapped, "its PLAQUETTE is");
    is_refused(&replaced(&nersc, "SU3", "SU2"), "DATATYPE as \"4D_SU2");
    is_refused(&replaced(&nersc, "_4 = 2", "_4 = 3"), "must be even");
    is_refused(&replaced(&nersc, "_4 = 2", "_4 = 18446744073709551614"), "from 2 to 1024");
    is_refused(&replaced(&nersc, "DIMENSION_4", "D"), "has no DIMENSION_4");
    is_refused(&replaced(&ildg, "su3gauge", "su2gauge"), "field as \"su2gauge\"");
    is_refused(&replaced(&ildg, "<lt>2", "<lt>4"), "need 36864");
    is_refused(&replaced(&ildg, "</lt>", "<?lt>"), "its record ildg-format");
    is_refused(b"\x1f\x8b\x08", "gzip");
    let with_links = |links: &[u8]| lime(&[("ildg-format", ILDG_FORMAT.as_bytes()), ("ildg-binary-data", links)]);
    is_refused(&with_links(&[0xff; 32 * 576]), "along x at the site [0, 0, 0, 0] is not in SU(3)");
    is_refused(&with_links(&links(Format { big_endian: false, ..Format::ILDG }).0), "not in SU(3)");
    is_refused(&lime(&[("ildg-format", "<a>".repeat(20_000).as_bytes()), ("ildg-binary-data", b"")]), "200 tags");
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    for format in [Format::NERSC, Format::ILDG] {
        let file = written(&hot([2; 4]), Format { bits: 32, ..format });
        // Less would lose only padding.
        (0..file.len() - 8).step_by(8).for_each(|length| is_refused(&file[..length], "it "));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_changed_byte_never_gives_another_field(is_ildg: bool, near_header: bool, at: usize, change in 1..=255_u8) {
        static FILES: std::sync::LazyLock<[Vec<u8>; 2]> =
            std::sync::LazyLock::new(|| [Format::NERSC, Format::ILDG].map(|format| written(&hot(SMALL), format)));
        let mut file = FILES[usize::from(is_ildg)].clone();
        let reach = file.len() - if near_header { 32 * 576 } else { 0 };
        file[at % reach] ^= change;
        if let Ok((_, field)) = read(&file) {
            prop_assert_eq!(distance(&field, &hot(SMALL)), 0.0);
        }
    }
}
