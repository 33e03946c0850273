// Russian for the wording of notes, warnings and errors, as messages.js reads it.

export const RUSSIAN_MESSAGES = {
  // Notes of a replay, and its turns' errors
  "The reference has tool calls, and the agent showed none at all":
    "В эталоне есть вызовы инструментов, а агент не показал ни одного",
  "If it runs its tools out of sight, add --tools hidden to compare only its text":
    "Если он вызывает их скрыто, укажите это в агенте или добавьте --tools hidden: тогда сравнивается только текст",
  "Turns that the baseline did not test, or that have changed in the reference since, count as sound in it":
    "Ходы, которые базовый прогон не проверял или которые с тех пор изменились в эталоне, считаются в нём верными",
  "The baseline was run with another {options}, which can hide a change or feign one":
    "У базового прогона другие настройки ({options}): это может скрыть изменение или показать ложное",
  "Turns whose answers vary, and that have no samples in the reference":
    "Ходы, где ответы меняются, а в эталоне нет других ответов агента (samples)",
  "Run `turnproof sample` with the version that wrote the reference":
    "Запустите `turnproof sample` на версии, с которой записан эталон",
  "up to {n} answers a turn show what it always says and what is chance, so more faults are caught with fewer false alarms":
    "до {n} ответов на ход покажут, что агент говорит всегда, а что случайно, и проверка поймает больше ошибок при меньшем числе ложных тревог",
  "Turns with no reference, which were not compared": "Ходы без эталона, которые не сравнивались",
  "Turns where the two logs have different user messages": "Ходы, где реплики клиента в двух логах различаются",
  "{n}, the first being turn {turn} of {dialog}": "{n}, первый — ход {turn} диалога {dialog}",
  "The {term} does not take {options}, so the run went on without":
    "{term} не принимает {options}, запуск прошёл без этого",
  "the test log has no answer for this turn": "в проверяемом логе нет ответа на этот ход",
  "not asked, because turn {n} failed": "вопрос не задан из-за ошибки на ходе {n}",
  "its answer had a finding, and the agent failed when it was asked again":
    "к ответу есть замечание, а на повторный вопрос агент ответил ошибкой",
  "the answer repeats the recorded error": "ответ повторяет записанную ошибку",
  "the reference has no result for its call of {word}, so the agent could not go on":
    "в эталоне нет результата вызова {word}, поэтому агент не смог продолжить",
  "record the dialog again with {command}, whose mocks give results":
    "запишите диалог заново командой {command}: результаты дадут моки",
  "Nothing to test: no user message in {name} has an answer to compare with":
    "Нечего проверять: в эталоне {name} нет ответов для сравнения",
  "`turnproof record` makes a reference from user messages": "Эталон из реплик клиента записывает `turnproof record`",
  "User messages with no answer in the reference, not compared": "Реплики без ответа в эталоне, не сравнивались",
  "Turns kept as history only, not compared": "Ходы, оставленные только как история, не сравнивались",
  "Turns with only hidden tool calls, not compared": "Ходы из одних скрытых вызовов, не сравнивались",
  "Dialogs with no user message, not compared": "Диалоги без реплик клиента, не сравнивались",
  "The baseline must be a finished replay of this reference": "Базовым может быть завершённый прогон этого эталона",
  "The baseline used --gate {word}, and this run uses --gate {name}": "Базовый прогон сравнивал иначе: {word}",
  "--max-degraded has no effect with --baseline, which decides by a paired test":
    "С базовым прогоном допустимая доля ухудшений не действует: решает парный тест",
  "The judge works only with --gate meaning": "Арбитр решает спорные ходы только при сравнении по смыслу",
  "Turn {n} of {dialog} has changed in the reference since this report":
    "Ход {n} диалога {dialog} изменился в эталоне после этого отчёта",
  "Run the replay again": "Повторите прогон",
  "The budget of {n} tokens ran out": "Бюджет токенов ({n}) исчерпан",
  "It is set in Settings": "Он задаётся в Настройках",

  // Simulations
  "Every check holds": "Все проверки пройдены",
  "Called: {call}": "Вызван {call}",
  "{word} was never called": "{word} не был вызван",
  "Called with other arguments": "Вызов с другими аргументами",
  "The call did not succeed": "Вызов не удался",
  "A forbidden call": "Запрещённый вызов",
  "A call that no check lists": "Вызов, которого нет в проверках",
  "No other calls": "Других вызовов нет",
  "The agent said {word}": "Агент сказал {word}",
  "The agent never said {word}": "Агент не сказал {word}",
  "Not met": "Не выполнено",
  "The agent failed": "Ошибка агента",
  "The simulator failed": "Ошибка симулятора",
  "The arbiter failed": "Ошибка арбитра",
  "The arbiter's reply was not usable": "Ответ арбитра не удалось использовать",
  "The arbiters' votes split": "Голоса арбитров разделились",
  "it was cut off at the token limit": "он оборван по лимиту токенов",
  "it is not one complete JSON object with nothing around it": "это не цельный объект JSON без лишнего текста",
  "the quote {quote} is not in the transcript": "цитаты {quote} нет в диалоге",
  "The simulated user left before asking for anything": "Симулированный клиент ушёл, ничего не попросив",
  "The simulated user's message was cut off at the token limit":
    "Реплика симулированного клиента оборвана по лимиту токенов",
  "The simulated user {term}": "Симулированный клиент {term}",
  "The agent called {word}, which has no mock in the suite": "Агент вызвал {word}, а мок для него не задан",
  "The agent called {word}, and the suite defines no tools to answer it":
    "Агент вызвал {word}, а инструменты у него не описаны",
  "The handler {word} failed": "Ошибка обработчика {word}",
  "The token budget ran out": "Бюджет токенов исчерпан",
  "The conversation was interrupted {n} times": "Диалог прерывался, попыток: {n}",
  "Not in the baseline": "Нет в базовом прогоне",
  "No simulator and no arbiter model is set. Choose one in Settings, then run again":
    "Не заданы модели симулятора и арбитра. Выберите их в Настройках и запустите снова",
  "No simulator model is set": "Не задана модель симулятора",
  "No arbiter model is set": "Не задана модель арбитра",
  "Choose one in Settings, then run again": "Выберите её в Настройках и запустите снова",
  "{name} checks tool calls, but the agent's calls are not visible":
    "{name} проверяет вызовы инструментов, но вызовы агента не видны",
  "Define its `tools`, or set `tools_visible: true` if its replies show them":
    "Опишите его инструменты или укажите, что вызовы видны в его ответах",
  "The goal is compound, so a failure will not say which part broke. Split it":
    "Цель составная: при провале не узнать, какая часть сломалась. Разделите её",
  "It duplicates {name}: the same goal and the same setting": "Повторяет {name}: та же цель и те же условия",
  "No tool or instruction of the agent's mentions this goal, so it may be out of reach":
    "Ни инструменты, ни инструкции не упоминают эту цель: возможно, агенту она недоступна",
  "There is nothing to draft from: give the suite's agent `instructions` or `tools`":
    "У агента нет ни инструкций, ни инструментов, по которым можно составить черновик",
  "{word} is left out: it would play the same chat as {twin}":
    "{word} пропущена: получился бы тот же диалог, что в {twin}",
  "{word} is left out": "{word} пропущена",
  "{word} is drafted from the schema": "{word} составлена по схеме инструмента",
  "The model's reply": "Ответ модели",
  "Dialog {dialog} needs a user's message and an answer to become a simulation":
    "Чтобы диалог {dialog} стал симуляцией, в нём нужны реплика клиента и ответ",

  // Connections
  "cannot connect": "не удаётся подключиться",
  "cannot connect through the proxy {word}": "не удаётся подключиться через прокси {word}",
  "the connection broke": "соединение оборвалось",
  "Connection refused": "соединение отклонено",
  "the host {word} is not known": "хост {word} не найден",
  "TLS failed": "сбой TLS",
  "the TLS certificate is not trusted": "сертификат TLS не является доверенным",
  "timeout": "время вышло",
  "no answer in {seconds} s": "нет ответа за {seconds} с",
  "{cause} (after {n} attempts)": "{cause} (попыток: {n})",
  "empty answer": "пустой ответ",
  "empty answer after the tool's result": "пустой ответ после результата инструмента",
  "the token limit was reached before any text": "лимит токенов исчерпан до начала текста",
  "the answer is not valid JSON": "ответ не является JSON",
  "the answer is not a chat completion": "ответ не в формате chat completion",
  "error in the answer": "ошибка в ответе",
  "the stream ended before the answer was complete": "поток закончился раньше ответа",
  "the server's content filter withheld the answer": "ответ задержан фильтром содержимого на сервере",
  "the agent was still calling tools after {n} rounds": "агент не перестал вызывать инструменты, кругов: {n}",
  "Check that the service is running and that the URL is right": "Проверьте, что сервис запущен и адрес верен",
  "Check the endpoint's URL and the protocol": "Проверьте адрес и протокол",
  "Check whether the URL should start with http://": "Проверьте, не должен ли адрес начинаться с http://",
  "Check the key: --api-key-env (api_key_env in a suite) names the variable that holds it":
    "Проверьте ключ API или переменную с ним (api_key_env)",
  "Check the model's name: --model (model in a suite)": "Проверьте имя модели",
  "The account's quota or balance is spent: top it up or use another key":
    "Квота или баланс исчерпаны: пополните их или возьмите другой ключ",
  "Request after request fails. Check that the service is healthy":
    "Запросы один за другим завершаются ошибкой. Проверьте, исправен ли сервис",
  "The rate limit does not lift. Lower --concurrency or try later":
    "Лимит запросов не снимается. Уменьшите число одновременных диалогов или повторите позже",
  "Redirects are not followed, so that a key stays with its endpoint. Give the final URL":
    "Перенаправления не выполняются, чтобы ключ не ушёл на другой адрес. Укажите конечный адрес",
  "{address} is not an endpoint": "{address} — не адрес агента",
  "Give a URL that starts with http:// or https://, python:module:callable, demo:v1 or demo:v2":
    "Укажите URL, который начинается с http:// или https://, либо python:module:callable, demo:v1 или demo:v2",
  "{address} is not a valid http:// or https:// URL": "{address} — неверный URL http:// или https://",
  "There is no agent {word}. Use demo:v1 or demo:v2": "Агента {word} нет. Укажите demo:v1 или demo:v2",
  "Unknown protocol {word}": "Неизвестный протокол {word}",
  "Unknown option {word}": "Неизвестный параметр {word}",
  "This protocol's options are": "Параметры этого протокола",
  "Choose from": "Допустимые значения",
  "There is no key for {word}": "Нет ключа для {word}",
  "Enter it in the connection, or have the server's operator set that variable and add --allow-env {word}":
    "Введите его в подключении или попросите администратора сервера задать эту переменную и добавить --allow-env {word}",
  "{word} is a variable that this server does not give out. Enter the key itself instead":
    "Переменную {word} этот сервер не выдаёт. Введите сам ключ",
  "{name} is not allowed on this server": "{name} не разрешено на этом сервере",
  "Its operator can allow it with {flag}": "Администратор может разрешить это через {flag}",
  "A password here would be shown": "Пароль здесь был бы виден всем",
  "A key here would be shown": "Ключ здесь был бы виден всем",
  "This is the name of a variable. If it is a key, it would be shown":
    "Здесь нужно имя переменной. Если это ключ, он был бы виден всем",
  "Enter it as the key; a header can name it as {word}":
    "Введите его в поле ключа; в заголовке на него можно сослаться как {word}",

  // Forms and suite files
  "is required": "обязательное поле",
  "Field required": "Обязательное поле",
  "must be text": "нужен текст",
  "must not be empty": "не должно быть пустым",
  "must be a list, with each item after '- '": "нужен список",
  "must be a mapping of keys to values": "нужен объект с ключами и значениями",
  "must be a valid {type}": "нужно значение типа {type}",
  "must be a valid integer, got a number with a fractional part": "нужно целое число",
  "must be greater than {limit}": "должно быть больше {limit}",
  "must be greater than or equal to {limit}": "должно быть не меньше {limit}",
  "must be less than or equal to {limit}": "должно быть не больше {limit}",
  "Input should be greater than {limit}": "Должно быть больше {limit}",
  "Input should be greater than or equal to {limit}": "Должно быть не меньше {limit}",
  "Input should be less than or equal to {limit}": "Должно быть не больше {limit}",
  "String should have at most {n} characters": "Слишком длинно, предел в символах — {n}",
  "String should match pattern {pattern}": "Есть недопустимые символы, шаблон — {pattern}",
  "must be one line of ASCII text": "нужна одна строка из символов ASCII",
  "unknown key {key}": "неизвестный ключ {key}",
  "did you mean {word}?": "может быть, {word}?",
  "the keys here are {keys}": "здесь допустимы {keys}",
  "{cause} (a fixed result goes under `mock`)": "{cause} (постоянный результат задаётся в `mock`)",
  "the name {name} is used twice": "имя {name} встречается дважды",
  "the key {key} appears twice": "ключ {key} встречается дважды",
  "{placeholder} is not among the arguments": "{placeholder} нет среди аргументов",
  "a placeholder holds only an argument's name": "в скобках может стоять только имя аргумента",
  "the agent has no tool {word}": "у агента нет инструмента {word}",
  "the agent has no argument {word}": "у агента нет аргумента {word}",
  "a simulation needs `success` or `checks`": "опишите успех или добавьте точную проверку",
  "give only one of {one} and {other}": "укажите что-то одно: {one} или {other}",
  "give one of mock, error, sequence, cases and handler":
    "укажите одно из полей mock, error, sequence, cases и handler",
  "a case needs mock, error or sequence": "для случая нужно поле mock, error или sequence",
  "a handler is an http(s) URL or python:module:callable": "обработчик — это URL http(s) или python:module:callable",
  "a check has exactly one of {kinds}; start each with '- '": "в проверке должно быть ровно одно из полей {kinds}",
  "`with` goes with called or not_called": "`with` бывает только при called или not_called",
  "not a regular expression": "это не регулярное выражение",
  "the example has no user message": "в примере нет реплики клиента",
  "an agent's simulations may have at most {n} repeats in all":
    "повторов во всех симуляциях агента может быть не больше {n}",
  "another reference has this name": "эталон с таким именем уже есть",
  "not valid YAML": "ошибка в YAML",
  "not valid JSON": "ошибка в JSON",
  "indent with ordinary spaces, not tabs or no-break spaces":
    "делайте отступы обычными пробелами, без табуляции и неразрывных пробелов",
  "check the indentation, and if a text has ': ' or starts with a symbol, put the text in quotes":
    "проверьте отступы, а текст с ': ' или с символом в начале возьмите в кавычки",
  "The file is empty": "Файл пуст",
  "the suite": "набор",
  "and {n} more": "и ещё {n}",

  // Uploaded logs
  "{term}, line {n}": "{term}, строка {n}",
  "the file is empty": "файл пуст",
  "the log's format is not recognised. Known formats": "формат лога не распознан. Известные форматы",
  "no dialogs found, read as {word}": "диалоги не найдены, файл прочитан как {word}",
  "not valid JSON at column {n}": "ошибка в JSON, позиция {n}",
  "not text in a known encoding. Save it as UTF-8": "кодировка не распознана. Сохраните файл в UTF-8",
  "Read as {word}. If letters look wrong, save the file as UTF-8":
    "Прочитано как {word}. Если буквы искажены, сохраните файл в UTF-8",
  "role is missing": "не указана роль",
  "content is missing": "нет текста сообщения",
  "unknown role {role}. Say who that is with --roles {example} (or {others})":
    "неизвестная роль {role}. Укажите в ролях, кто это: {example} (или {others})",
  "duplicate turn {n} in dialog {dialog}": "ход {n} повторяется в диалоге {dialog}",
  "it is also on line {n}": "он есть и в строке {n}",
  "no column says which dialog a row belongs to. Name it with --columns dialog_id=COLUMN":
    "нет столбца с номером диалога. Укажите его в столбцах: dialog_id=СТОЛБЕЦ",
  "cannot tell which columns hold the messages. Name them by header or letter with --columns {one}, or with --columns {other}":
    "непонятно, в каких столбцах сообщения. Укажите их по заголовку или букве: {one} либо {other}",
  "The columns are {columns}": "Столбцы файла: {columns}",
  "No column names the dialog, so each row is one (see --columns dialog_id=COLUMN)":
    "Столбца с номером диалога нет, поэтому каждая строка — отдельный диалог (укажите dialog_id=СТОЛБЕЦ)",
  "No field names a dialog, so the file is read as one (see --columns)":
    "Поля с номером диалога нет, поэтому весь файл — один диалог",
  "Dialogs whose rows were put in order by turn_id or time":
    "Диалоги, строки которых упорядочены по turn_id или времени",
  "Read the sheet {sheet}; left out {others}": "Прочитан лист {sheet}; пропущены {others}",
  "Left out {term}": "Пропущены {term}",

  // The server
  "There is no agent {name}": "Нет агента {name}",
  "There is no dialog {n}": "Диалога {n} нет",
  "There is no replay {n}": "Прогона {n} нет",
  "There is no reference {n}": "Эталона {n} нет",
  "{agent} has no version {n}": "У агента {agent} нет версии {n}",
  "{agent} has been deleted since you opened it": "Агента {agent} удалили, пока он был у вас открыт",
  "Someone has saved version {n} of {agent} since you opened it":
    "Пока агент {agent} был у вас открыт, кто-то сохранил версию {n}",
  "This chat has ended. Start a new one": "Этот чат завершён. Начните новый",
  "The agent may have acted on the message that failed. Start a new chat":
    "Агент мог выполнить сообщение, на котором случилась ошибка. Начните новый чат",
  "This token is read-only": "Этот токен только для чтения",
  "The body is larger than {n} MB": "Запрос больше {n} МБ",
  "The database cannot be reached or written to. Try again": "База данных недоступна. Повторите попытку",
  "Internal error ({word}). The server's log has the details": "Внутренняя ошибка ({word}). Подробности в логе сервера",
  "Sign-in link": "Ссылка для входа",
};
