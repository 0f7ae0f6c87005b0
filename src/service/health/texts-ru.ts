import { refusalText } from "../webhooks/refusal-text.js";
import { byCode, type DestinationProblemValues } from "./destination-problems.js";
import { spanText } from "./span-text.js";
import { destinationTitle, faultsText, timeText } from "./text-parts.js";
import type { HealthTexts, ProblemTexts } from "./texts-en.js";

export const RU: HealthTexts = {
  problems: {
    ...byCode<ProblemTexts<DestinationProblemValues>>({
      held: ({ name, cause, remedy }) => [
        `Отправка в ${destinationTitle(name)} приостановлена: ${cause}.`,
        `Что сделать: ${remedy}. Изменения ждут в очереди и не потеряются.`,
      ],
      behind: ({ name, waiting, lagMs, cause }) => [
        `${destinationTitle(name)} отстаёт на ${spanText(lagMs, "ru")}. Изменений в очереди: ${waiting}.`,
        cause
          ? `Последняя ошибка: ${cause}.`
          : `Они уходят так быстро, как ${destinationTitle(name)} их принимает.`,
      ],
      retrying: ({ name, cause }) => [
        `${destinationTitle(name)} не принимает изменения: ${cause}.`,
        "Они сохранены, попытки продолжаются.",
      ],
      failed: ({ name, failed }) => [
        `Изменений, отклонённых ${destinationTitle(name)}: ${failed}.`,
        "Посмотрите причину в консоли и повторите отправку там или командой «ringhook retry».",
      ],
    }),
    overdue: ({ overdue }) => [
      `Просрочено обратных звонков: ${overdue}.`,
      "Список есть в консоли.",
    ],
    calls_set_aside: ({ calls }) => [
      `Звонки, которые не удалось обработать и по которым нет задач: ${faultsText(calls)}.`,
      "Обработайте события заново в консоли.",
    ],
    alerts_unsent: ({ errors }) => [
      `Оповещения не отправляются: ${errors.join("; ")}.`,
      "Проверьте ключи в alerts командой «ringhook doctor --test-alerts».",
    ],
    reload_failed: ({ cause }) => [
      `Новая конфигурация не применена, действует прежняя: ${cause}.`,
      "Исправьте это и перечитайте конфигурацию ещё раз.",
    ],
    signatures: ({ refusal }) => [
      "Вебхуки отклоняются из-за подписи.",
      refusal ? `Вероятная причина: ${refusalText(refusal, "ru")}.` : "Сверьте ключ АТС с secrets.",
    ],
    refused: ({ refusal }) => [
      "Последний запрос отклонён.",
      `Вероятная причина: ${refusalText(refusal, "ru")}.`,
    ],
    no_source: ({ count }) => [
      `Запросов за сутки, в адресе которых нет известного источника: ${count}.`,
      "Проверьте адрес в АТС: после /webhooks/ должно стоять имя источника.",
    ],
    no_webhook: ({ source }) => [
      "От АТС ещё не было вебхуков.",
      `Укажите в ней адрес /webhooks/${source} и позвоните.`,
    ],
    silent: ({ silentMs, heartbeat, isStream }) => [
      `${isStream ? "Звонков" : "Вебхуков"} нет уже ${spanText(silentMs, "ru")}${heartbeat ? ", даже тестовых звонков мониторинга" : ""}.`,
      isStream ? "Запустите «ringhook doctor»." : "Проверьте настройки вебхуков в АТС и прокси.",
    ],
    disconnected: ({ heardUntil, problem }) => [
      `Нет соединения с АТС${problem ? `: ${problem.message}` : ""}.${heardUntil ? ` Звонки после ${timeText(heardUntil)} могли не попасть в журнал.` : ""}`,
      `Что сделать: ${problem?.remedy ?? "проверьте, что сервис запущен"}.`,
    ],
    right_missing: ({ message, remedy }) => [
      `В АТС не хватает прав: ${message}.`,
      `Что сделать: ${remedy}.`,
    ],
    calls_missing: ({ gaps, hasHistory }) => [
      `Связи с АТС не было, и звонки могли не попасть в журнал: ${gaps.map(({ since, until }) => `с ${timeText(since)} по ${timeText(until + 999)}`).join(", ")}.`,
      hasHistory
        ? "Они загрузятся, когда история звонков станет доступна."
        : "Проверьте журнал звонков самой АТС. Если задать history, они загрузятся сами.",
    ],
    unplaced: ({ endpoints }) => [
      `Неизвестно, транки это или телефоны, поэтому они угаданы: ${endpoints.map(({ name, role }) => `${name} (${role === "trunk" ? "транк" : "телефон"})`).join(", ")}.`,
      "Перечислите их в trunks или phones источника.",
    ],
    clock_offset: ({ offsetMs: ms }) => [
      `Часы АТС ${ms > 0 ? "отстают" : "спешат"} на ${spanText(Math.abs(ms), "ru")}, поэтому её пропущенные звонки считаются с момента получения.`,
      "Проверьте часы АТС и сервера, а также timezone источника.",
    ],
    unusable_events: ({ accepted, skipped, unknown }) => [
      `Большинство последних событий не попадает в звонки (неизвестный тип: ${unknown}, тестовый номер: ${skipped}, принято: ${accepted}).`,
      "Проверьте provider источника и test_numbers.",
    ],
    id_conflicts: ({ events }) => [
      `Событий за сутки, отброшенных как повторы, хотя клиент в них другой: ${events}. Этих звонков может не быть в журнале.`,
      "Настройте в АТС отдельный id для каждого события и найдите эти звонки в её истории.",
    ],
    events_failed: ({ failed }) => [`Сбойных событий за сутки: ${failed}.`, "Причина есть в логе."],
    history_failed: ({ message }) => [
      `Не удаётся сверить историю звонков: ${message}.`,
      "Если это не пройдёт, см. docs/backfill.md.",
    ],
  },
  ended: (name) => ({
    ...byCode({
      held: `Отправка в ${destinationTitle(name)} возобновилась.`,
      behind: `${destinationTitle(name)} больше не отстаёт.`,
      failed: `Отклонённых ${destinationTitle(name)} изменений нет.`,
    }),
    overdue: "Просроченных обратных звонков больше нет.",
    calls_set_aside: "Необработанных звонков больше нет.",
    signatures: "Подписи снова проходят проверку.",
    id_conflicts: "Сутки без совпадений id у событий.",
    unusable_events: "События снова попадают в звонки.",
    clock_offset: "Часы АТС больше не расходятся.",
    reload_failed: "Конфигурация применена.",
    silent: "События снова приходят.",
    disconnected: "Соединение с АТС восстановлено.",
    right_missing: "Прав в АТС снова хватает.",
    calls_missing: "Незаполненных перерывов за сутки больше нет.",
  }),
  lasted: "Длительность:",
  storeDown:
    "Вебхуки не сохраняются и получают 503. Проверьте диск и базу данных; причина есть в логе.",
  storeUp: "Вебхуки снова сохраняются.",
  testAlert: "ringhook: проверка оповещений",
};
