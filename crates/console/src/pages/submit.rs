//! The form for a job's script.

use maquette_api::Result;
use maud::html;

use super::parts::field;
use super::{Sheet, Visit};

const EXAMPLES: [(&str, &str); 4] = [
    ("Hello", include_str!("../../assets/scripts/hello.sh")),
    ("MPI", include_str!("../../assets/scripts/mpi.sh")),
    ("Array", include_str!("../../assets/scripts/array.sh")),
    ("NQSII", include_str!("../../assets/scripts/nqsii.sh")),
];

pub fn page(Visit { sight, .. }: &Visit) -> Result<Sheet> {
    let body = html! {
        form #script.card {
            header {
                h2 { "Script" }
                span.aside { "Examples" }
                @for (name, script) in EXAMPLES { button.button type="button" data-example=(script) { (name) } }
            }
            textarea name="script" aria-label="Script" rows="18" wrap="off" spellcheck="false" required {
                (EXAMPLES[0].1)
            }
            .fields {
                (field("Folder", "folder", std::env::current_dir().unwrap_or_default().to_string_lossy(), ""))
                (field("Accounted to", "user", "", &sight.status.owner))
                button.button.main name="act" value="submit" { "Submit" }
            }
            output role="alert" {}
        }
    };
    let lead = html! {
        "The script says what it needs in " code { "#SBATCH" } " or " code { "#PBS" } " lines. "
        "It really runs, with the rights of " (sight.status.owner) "."
    };
    Ok(Sheet { title: "Submit a job".to_owned(), lead, body })
}
