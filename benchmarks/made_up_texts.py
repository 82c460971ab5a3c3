"""Labels, notes, chats and terminals. Every detail in them is made up, and stands in brackets.

Those under "held out" have other layouts and languages, and nothing was tuned on them.
"""

TEXTS = {
    "development": {
        "label": [
            "SHIP TO:\n[Orla Finnegan-Wray]\n[Flat 3, Heron Court]\n[18 Mill Lane]\n[Little Wick]\n[GL7 2QX]",
            "[Ilse Brandhorst]\n[Am alten Markt 7]\n[49377 Vechta]",
            "[Dario Fenoglio]\n[Via dei Nessuno 18]\n[10099 Roccalunga (TO)]",
            "[HOLLOWAY, BRIAR]\n[LEVOTHYROXINE 75 MCG]\nTake one tablet each morning.\nRx [6620-4417]",
            "VISITOR\n[Priyanka Raghunathan]\nHost: [Tom Underhill]",
        ],
        "note": [
            "Please water the plants on Monday.\nThe alarm is [4471] and the spare key is with [Wojtek].",
            "wifi [Garden_5G]\n[plum-river-tiger]\nHelp yourself to anything in the fridge.",
            "Bitte ruf mich morgen an.\n[Annelore]\n[0171 55 02 91]",
            "[Пётр Сидоров]\n[улица Садовая 14]",
            "The meeting has moved to the second floor.\nCall [Mbeki] on [07 700 90 01 23] if you are late.",
        ],
        "chat": [
            "Are you coming to dinner tonight?\nI moved to [22 Rosehip Close, Thornbury] last week.",
            "use my login, it is [kbarrow] and [Maple!Door9]\nThanks, that worked.",
            "my booking is [QX7R2M] for the flight on Friday\nSee you at the airport.",
            "Das Paket kommt am Montag.\nSchick es an [Lindenstraße 4 in Oberkessach].",
        ],
        "terminal": [
            "$ mysql -u [dbadmin] [-pSunny4Days]\nThe server is not running.",
            "$ export DB=[postgres://app:Velvet88Moon@db/main]\n$ ls [/home/r.okonkwo/taxes]",
            "> Authorization: Bearer [9f8e7d6c5b4a39281706]\nThe request has failed.",
        ],
    },
    "held out": {
        "label": [
            "Destinataire :\n[Mme Solène Kerbrat]\n[12 rue des Trois Moulins]\n[29470 Plougastel]",
            "[Sr. Íñigo Larrañaga]\n[Calle del Olmo 5, 2 B]\n[31620 Gorraiz]\n[Navarra]",
            "[Fam. Hoekstra-de Wit]\n[Korte Dijk 41]\n[8754 EB Makkum]",
            "[Zbigniew Kołodziejczyk]\n[ul. Polna 9/3]\n[62-800 Kalisz]",
            "[Νίκος Παπαδάκης]\n[Οδός Ελαιών 12]\n[71305 Ηράκλειο]",
            "Paciente: [Rui Albuquerque]\n[Fluoxetina 20 mg]\nTomar um comprimido por dia.",
            "FROM [Grace Hill]\n[9 Church Road]\n[Market Deeping] [PE6 8AN]\nPlease do not bend.",
            "PASSENGER [NAKAMURA/YUI]\nREF [K4PZ9T]\nTICKET [125 2103998471]",
        ],
        "note": [
            "Je rentre vers 19 heures.\nLe code de la porte est [4820B], demande à [Maëlle].",
            "La llave está debajo de la mesa.\nLlama a [Xabier] al [612 34 56 78].",
            "Ci vediamo domani dopo il lavoro.\nChiedi di [Ottavia Scognamiglio] in [via Marsala 33].",
            "De vergadering begint om tien uur.\n[Sjoerd]: [06 12 34 56 78]",
            "Safe: [31 07 52 18]\nDo not forget to feed the cat.",
            "netflix [jo.bright] / [sunflower77]\nWe will be back on Sunday evening.",
        ],
        "chat": [
            "Tu peux passer demain matin ?\nJ'habite au [8 impasse Bellevue à Crozon].",
            "Ya he llegado a casa.\nMi número de cuenta acaba en [4417 0921].",
            "Did you get the results yet?\nYes, [Dr Achterberg] put me on [methotrexate] for now.",
            "Obrigado pela ajuda de ontem.\nA senha é [Gato#Azul21] e o utilizador [mvaz].",
            "can you pick up [ellie] from [St Aidan's] at 3?\nOf course, I will leave work early.",
        ],
        "terminal": [
            "[tvargas@build-07]:~$ ssh [deploy@10.42.7.19]\nThe connection was closed by the host.",
            "$ redis-cli -a [Copper7Lantern] ping\n$ docker login -u [nlindqvist] -p [tangerine]",
            "machine [git.corp.example] login [hsato] password [w1nterGr4pe]\nNothing to commit.",
            "$ cat [~/.pgpass]\n[db.internal:5432:shop:owner:blueHeron5]",
        ],
    },
}
