use serde::{Deserialize, Serialize};

use crate::{AUTOMATIC, Track};

/// The value of [`Settings::language`] that leaves the choice to the speech model.
pub const DETECT_LANGUAGE: &str = "auto";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub privacy_first: bool,
    pub first_run_done: bool,
    /// What the microphone's speaker is called in new meetings.
    pub user_name: String,
    pub microphone: String,
    pub system_audio: String,
    /// Several people talk into the microphone, so its speakers are told apart too.
    pub shared_microphone: bool,
    /// How long nobody may speak before Sotto asks whether the call is over. Zero is for ever.
    pub silence_minutes: u32,
    /// The spoken language, as a code from [`LANGUAGES`] or [`DETECT_LANGUAGE`].
    pub language: String,
    pub transcription_model: String,
    /// What the recognisers run on besides the processor, if anything. Local Fit sets it.
    pub accelerator: String,
    /// Captions update less often, at about half the processor time.
    pub economy_captions: bool,
    /// Ask whether to record when another program starts using the microphone.
    pub offer_recording: bool,
    /// Starts a call from any program. Empty for none.
    pub global_shortcut: String,
    /// For pasting into a call's chat. Empty for no reminder.
    pub consent_text: String,
    /// Names and jargon, one to a line.
    pub glossary: String,
    /// Where each finished meeting is also written as Markdown, if anywhere.
    pub markdown_folder: String,
    /// Recordings are deleted after this many days. Zero is never.
    pub audio_retention_days: u32,
    /// `sotto mcp` may answer although Privacy First is on.
    pub mcp_allowed: bool,
    /// The GGUF file that Sotto serves itself, if any.
    pub managed_model: String,
    /// The model behind Ask and chat.
    pub ask_model: String,
    /// The model that summarises attached documents.
    pub summary_model: String,
    /// The model that moderates document reviews, and a lighter one for their section summaries.
    pub review_model: String,
    pub review_summary_model: String,
    /// A code from [`LANGUAGES`], or [`DETECT_LANGUAGE`] for the meeting's own.
    pub briefing_language: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            privacy_first: true,
            first_run_done: false,
            user_name: "You".into(),
            microphone: "default".into(),
            system_audio: "default".into(),
            shared_microphone: false,
            silence_minutes: 10,
            language: DETECT_LANGUAGE.into(),
            transcription_model: AUTOMATIC.into(),
            accelerator: String::new(), economy_captions: false,
            offer_recording: true, global_shortcut: "Ctrl+Alt+R".into(), consent_text: "I would like to record and transcribe this call for my notes. Please say so if you would rather I did not.".into(), glossary: String::new(),
            markdown_folder: String::new(),
            audio_retention_days: 0,
            mcp_allowed: false,
            managed_model: String::new(),
            ask_model: String::new(),
            summary_model: String::new(),
            review_model: String::new(),
            review_summary_model: String::new(),
            briefing_language: DETECT_LANGUAGE.into(),
        }
    }
}

impl Settings {
    pub fn device(&self, track: Track) -> &str {
        match track {
            Track::Mic => &self.microphone,
            Track::System => &self.system_audio,
        }
    }
}

/// Whisper's languages as `code name` pairs, in the order of their names.
const LANGUAGES: &str = "af Afrikaans,sq Albanian,am Amharic,ar Arabic,hy Armenian,as Assamese,\
    az Azerbaijani,ba Bashkir,eu Basque,be Belarusian,bn Bengali,bs Bosnian,br Breton,\
    bg Bulgarian,my Burmese,ca Catalan,zh Chinese,hr Croatian,cs Czech,da Danish,nl Dutch,\
    en English,et Estonian,fo Faroese,fi Finnish,fr French,gl Galician,ka Georgian,de German,\
    el Greek,gu Gujarati,ht Haitian Creole,ha Hausa,haw Hawaiian,he Hebrew,hi Hindi,hu Hungarian,\
    is Icelandic,id Indonesian,it Italian,ja Japanese,jw Javanese,kn Kannada,kk Kazakh,km Khmer,\
    ko Korean,lo Lao,la Latin,lv Latvian,ln Lingala,lt Lithuanian,lb Luxembourgish,mk Macedonian,\
    mg Malagasy,ms Malay,ml Malayalam,mt Maltese,mi Maori,mr Marathi,mn Mongolian,ne Nepali,\
    no Norwegian,nn Nynorsk,oc Occitan,ps Pashto,fa Persian,pl Polish,pt Portuguese,pa Punjabi,\
    ro Romanian,ru Russian,sa Sanskrit,sr Serbian,sn Shona,sd Sindhi,si Sinhala,sk Slovak,\
    sl Slovenian,so Somali,es Spanish,su Sundanese,sw Swahili,sv Swedish,tl Tagalog,tg Tajik,\
    ta Tamil,tt Tatar,te Telugu,th Thai,bo Tibetan,tr Turkish,tk Turkmen,uk Ukrainian,ur Urdu,\
    uz Uzbek,vi Vietnamese,cy Welsh,yi Yiddish,yo Yoruba";

/// Every language as `(code, English name)`.
pub fn languages() -> impl Iterator<Item = (&'static str, &'static str)> {
    LANGUAGES.split(',').filter_map(|pair| pair.split_once(' '))
}

pub fn language_name(code: &str) -> Option<&'static str> {
    languages().find(|(known, _)| *known == code).map(|(_, name)| name)
}

/// Reads a language as people type it: `de`, `DE`, `de-AT`, `German` or `auto`.
pub fn parse_language(typed: &str) -> crate::Result<&'static str> {
    let typed = typed.trim();
    let stem = typed.split(['-', '_']).next().unwrap_or_default();
    let found = languages()
        .chain([(DETECT_LANGUAGE, AUTOMATIC)])
        .find(|(code, name)| stem.eq_ignore_ascii_case(code) || typed.eq_ignore_ascii_case(name));
    found.map(|(code, _)| code).ok_or_else(|| {
        crate::Error::invalid(format!("\"{typed}\" is not a language that Sotto knows."))
            .remedy("Give a code such as en, de or zh, or auto.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn languages_are_read_as_people_type_them() {
        assert_eq!(languages().count(), 99);
        for typed in ["de", "DE", " de-AT", "de_DE", "german"] {
            assert_eq!(parse_language(typed), Ok("de"), "{typed}");
        }
        assert_eq!(parse_language("Auto"), Ok(DETECT_LANGUAGE));
        assert!(parse_language("klingon").is_err());
    }
}
