import { randomUUID } from "node:crypto";
import { z } from "zod";
import { digitsOf, isDoneSince, type StoredCall, type StoredTask } from "./records.js";
import { Reply, type Request, StandIn } from "./stand-in.js";

const WEBHOOK = "/rest/1/w3bh00kc0de/";
const APP = { client_id: "local.5f1a.0042", client_secret: "app-s3cret" };
const PAGE = 50;
const ENTITY_KINDS = { 1: "lead", 3: "contact", 4: "company" } as const;
const ENTITY_TYPES = ["LEAD", "CONTACT", "COMPANY"] as const;
const TASK_LINKS = { L: "lead", C: "contact", CO: "company" };
const SCOPES = {
  crm: "crm",
  telephony: "telephony",
  voximplant: "telephony",
  tasks: "task",
  user: "user",
};
const WRITES = /\.(add|update|complete|renew|register|finish|attachRecord)$/;

const id = z.coerce.string().regex(/^\d+$/);
const off = z.coerce.number().pipe(z.literal(0));
const date = z.iso.datetime({ offset: true, precision: 0 }).regex(/[+-]\d\d:\d\d$/);
const start = z.coerce.number().default(0);
const entityKind = z.coerce
  .number()
  .pipe(z.literal([1, 3, 4]))
  .transform((type) => ENTITY_KINDS[type]);
const registration = z.strictObject({
  USER_ID: id.optional(),
  PHONE_NUMBER: z.string(),
  TYPE: z.coerce.number().pipe(z.literal([1, 2])),
  CALL_START_DATE: date,
  EXTERNAL_CALL_ID: z.string().max(64),
  LINE_NUMBER: z.string().optional(),
  CRM_ENTITY_TYPE: z.enum(ENTITY_TYPES).optional(),
  CRM_ENTITY_ID: id.optional(),
  CRM_CREATE: off,
  SHOW: off,
  ADD_TO_CHAT: off,
});
const taskFields = z.strictObject({
  TITLE: z.string().min(1),
  DESCRIPTION: z.string(),
  RESPONSIBLE_ID: id,
  DEADLINE: date,
  UF_CRM_TASK: z.array(z.string()).min(1).max(2).optional(),
  XML_ID: z.string().max(200),
});
type TaskFields = z.output<typeof taskFields>;

type Method = (params: unknown) => { result: unknown; total?: number; next?: number };

/** A Bitrix24 portal's classic REST API, and the vendor's authorization server. */
export class Bitrix24StandIn extends StandIn {
  /** The vendor's docs refuse a webhook the telephony methods; real portals are known to allow it. */
  appOnlyTelephony = false;
  readonly fieldNames = { source: "sourceId", owner: "assignedById" };
  canViewStatistics = true;
  /** The statistics then leave out, with no error, the calls of all but the webhook's user. */
  seesOwnCallsOnly = false;
  /** The activity of each call on a card. That of a missed call is an open to-do. */
  readonly activities: { id: string; call: StoredCall; open: boolean }[] = [];
  readonly scopes = new Set(Object.values(SCOPES));
  /** Recordings that the portal fails to download, with the status that it gets. */
  readonly brokenRecordings = new Map<string, number>();
  /** Every method run, alone or in a batch. */
  readonly commands: string[] = [];
  /** Gives an error code for a command to fail with. */
  failCommand?: (method: string) => string | undefined;
  /** The seconds of running time that it says each method has used. */
  operating = 0;
  /** Why a finished call gets no activity on its card. */
  activityError?: string;
  refreshes = 0;

  readonly #pending = new Map<string, z.output<typeof registration>>();
  readonly #taskFields = new Map<string, TaskFields>();
  readonly #codes = new Set<string>();
  readonly #accessTokens = new Map<string, "valid" | "expired">();
  #refreshToken?: string;
  #bucket = { level: 0, at: 0 };

  get settings() {
    return { type: "bitrix24", url: this.url + WEBHOOK };
  }

  /** The `crm` block for a local app. */
  get appSettings() {
    return { type: "bitrix24", url: this.url, oauth_url: this.url, ...APP };
  }

  issueTokens() {
    const access = `access-${randomUUID()}`;
    this.#accessTokens.set(access, "valid");
    this.#refreshToken = `refresh-${randomUUID()}`;
    return { access, refresh: this.#refreshToken };
  }

  expireTokens() {
    for (const token of this.#accessTokens.keys()) this.#accessTokens.set(token, "expired");
  }

  dropRegistrations() {
    this.#pending.clear();
  }

  uninstallApp() {
    this.expireTokens();
    this.#refreshToken = undefined;
  }

  /** A leaky bucket, 50 deep, that drains 2 a second. */
  protected withinLimits() {
    const at = performance.now();
    const level = Math.max(0, this.#bucket.level - (at - this.#bucket.at) / 500);
    if (level + 1 > 50) return false;
    this.#bucket = { level: level + 1, at };
    return true;
  }

  protected tooFast() {
    return fault(503, "QUERY_LIMIT_EXCEEDED", "Too many requests");
  }

  protected unauthorized() {
    return fault(401, "NO_AUTH_FOUND", "Wrong authorization data");
  }

  protected answer({ url, body }: Request) {
    if (url.pathname === "/oauth/authorize/") return this.#authorize(url.searchParams);
    if (url.pathname === "/oauth/token/") return this.#grant(Object.fromEntries(url.searchParams));
    const { auth, ...params } = body as Record<string, unknown>;
    const [, base, method = ""] = /^(.*\/)([\w.]+)$/.exec(url.pathname) ?? [];
    const isApp = base === "/rest/";
    const token = isApp ? this.#accessTokens.get(String(auth)) : base === WEBHOOK && "valid";
    if (!token) return this.unauthorized();
    if (token === "expired")
      return fault(401, "expired_token", "The access token provided has expired");
    if (method === "batch") return new Reply(200, { result: this.#batch(params, isApp) });
    const run = () => this.#run(method, params, isApp);
    return new Reply(200, WRITES.test(method) ? this.write([method], run)[0] : run());
  }

  #authorize(query: URLSearchParams) {
    if (query.get("client_id") !== APP.client_id) return new Reply(200, "Application not found");
    const code = randomUUID().replaceAll("-", "");
    this.#codes.add(code);
    const back = new URLSearchParams({
      code,
      state: query.get("state") ?? "",
      domain: "portal",
      server_domain: "oauth.bitrix24.tech",
    });
    return new Reply(302, "", { location: `${this.url}/app?${back}` });
  }

  /** A code works once, and so does a refresh token. */
  #grant({
    grant_type,
    client_id,
    client_secret,
    code = "",
    refresh_token = "",
  }: Record<string, string>) {
    if (client_id !== APP.client_id || client_secret !== APP.client_secret)
      return fault(401, "invalid_client", "");
    const isRefresh = grant_type === "refresh_token";
    if (isRefresh ? refresh_token !== this.#refreshToken : !this.#codes.delete(code))
      return fault(400, "invalid_grant", "");
    if (isRefresh) this.refreshes++;
    const { access, refresh } = this.issueTokens();
    return new Reply(200, { access_token: access, refresh_token: refresh, expires_in: 3600 });
  }

  #batch(params: unknown, isApp: boolean) {
    const { cmd } = checked(
      z.strictObject({ halt: off, cmd: z.record(z.string(), z.string()) }),
      params,
    );
    const maps = {
      result: {},
      result_error: {},
      result_total: {},
      result_next: {},
      result_time: {},
    };
    const run = ([key, command]: [string, string]) => {
      const [method = "", query] = command.split("?");
      try {
        if (Object.keys(cmd).indexOf(key) >= 50)
          throw fault(400, "ERROR_BATCH_LENGTH_EXCEEDED", "Max batch length exceeded");
        const { result, total, next } = this.#run(method, parseQuery(query), isApp);
        Object.assign(maps.result, { [key]: result });
        const operating_reset_at = Math.floor(Date.now() / 1000) + 600;
        Object.assign(maps.result_time, {
          [key]: { operating: this.operating, operating_reset_at },
        });
        if (total !== undefined) Object.assign(maps.result_total, { [key]: total });
        if (next !== undefined) Object.assign(maps.result_next, { [key]: next });
      } catch (error) {
        if (!(error instanceof Reply)) throw error;
        Object.assign(maps.result_error, { [key]: error.body });
      }
    };
    const commands = Object.entries(cmd);
    if (commands.some(([, command]) => WRITES.test(command.split("?")[0] ?? "")))
      this.write(commands, run);
    else commands.forEach(run);
    // PHP writes an empty map as a list.
    const shown = Object.entries(maps).map(([name, map]) => [
      name,
      Object.keys(map).length ? map : [],
    ]);
    return Object.fromEntries(shown);
  }

  #run(name: string, params: unknown, isApp: boolean) {
    this.commands.push(name);
    const method = this.#methods[name];
    if (!method) throw fault(404, "ERROR_METHOD_NOT_FOUND", "Method not found!");
    const scope = SCOPES[name.split(".")[0] as keyof typeof SCOPES];
    if (scope && !this.scopes.has(scope))
      throw fault(403, "insufficient_scope", "The request requires higher privileges");
    if (this.appOnlyTelephony && !isApp && /\.(register|finish)$|externalLine/.test(name))
      throw fault(403, "WRONG_AUTH_TYPE", "Current authorization type is denied for this method");
    const code = this.failCommand?.(name);
    if (code) throw fault(code === "OPERATION_TIME_LIMIT" ? 429 : 500, code, "The method failed");
    const rule = WRITES.test(name) && this.brokenRule(params);
    if (rule) throw core(rule);
    return method(params);
  }

  readonly #methods: Record<string, Method> = {
    "user.current": () => ({ result: { ID: "1" } }),
    "telephony.externalLine.get": () => ({ result: [] }),
    "user.get": method({ FILTER: z.object({ ACTIVE: z.unknown() }), start }, ({ start }) => {
      const users = this.users.filter(({ active }) => active);
      return page(users, start, ({ id, email, extension }) => ({
        ID: id,
        ACTIVE: true,
        EMAIL: email,
        UF_PHONE_INNER: extension ?? null,
      }));
    }),

    "crm.duplicate.findbycomm": method(
      {
        type: z.literal("PHONE"),
        values: z.array(z.string()).min(1).max(20),
        entity_type: z.enum(ENTITY_TYPES).optional(),
      },
      ({ values, entity_type }) => {
        const found = [];
        for (const type of entity_type ? [entity_type] : ENTITY_TYPES) {
          const cards = this.#withNumber(values).filter(({ kind }) => kind.toUpperCase() === type);
          if (cards.length > 0) found.push([type, cards.map(({ id }) => Number(id)).reverse()]);
          if (cards.length >= 20) break;
        }
        return { result: found.length > 0 ? Object.fromEntries(found) : [] };
      },
    ),
    // Names one card of each kind at most.
    "telephony.externalCall.searchCrmEntities": method({ PHONE_NUMBER: z.string() }, (params) => {
      const cards = new Map(
        this.#withNumber([params.PHONE_NUMBER]).map((card) => [card.kind, card]),
      );
      const result = [...cards.values()].map(({ kind, id, owner }) => ({
        CRM_ENTITY_TYPE: kind.toUpperCase(),
        CRM_ENTITY_ID: Number(id),
        ASSIGNED_BY_ID: Number(owner),
      }));
      return { result };
    }),
    "crm.item.get": method({ entityTypeId: entityKind, id }, ({ entityTypeId, id }) => {
      const card = this.contact(id);
      if (card?.kind !== entityTypeId) throw fault(400, "NOT_FOUND", "Element not found");
      const stage = card.kind === "lead" && { stageSemanticId: card.isJunk ? "F" : "P" };
      return { result: { item: { id: Number(id), assignedById: Number(card.owner), ...stage } } };
    }),
    "crm.item.fields": method({ entityTypeId: entityKind }, () => {
      const names = ["name", "title", "assignedById", "sourceId", "fm"];
      return {
        result: { fields: Object.fromEntries(names.map((name) => [name, { type: "string" }])) },
      };
    }),
    // What the user may not read is left out, with no error.
    "crm.item.list": method(
      {
        entityTypeId: z.enum(["2", "3", "4"]),
        filter: z
          .strictObject({
            "@id": z.array(id),
            "@contactId": z.array(id),
            "@companyId": z.array(id),
            stageSemanticId: z.literal("P"),
          })
          .partial()
          .default({}),
        select: z.array(z.string()),
        order: z.strictObject({ id: z.literal("ASC") }).optional(),
        start,
      },
      ({ entityTypeId, filter, select, start }) => {
        const deals = (this.dealRights === "none" ? [] : this.deals).map((deal) => ({
          id: Number(deal.id),
          contactId: null,
          companyId: null,
          [`${this.contact(deal.contact)?.kind}Id`]: Number(deal.contact),
          stageSemanticId: deal.open ? "P" : "S",
          updatedTime: `${new Date(deal.changedAt).toISOString().slice(0, 19)}+00:00`,
        }));
        const cards = this.contacts
          .filter(({ kind }) => kind === ENTITY_KINDS[Number(entityTypeId) as 3 | 4])
          .map(({ id, owner }) => ({ id: Number(id), assignedById: Number(owner) }));
        const all: Record<string, unknown>[] = entityTypeId === "2" ? deals : cards;
        const found = all.filter((item) =>
          Object.entries(filter).every(([name, wanted]) =>
            [wanted].flat().includes(String(item[name.replace("@", "")])),
          ),
        );
        const { result, ...paging } = page(found, start, (item) =>
          Object.fromEntries(select.map((name) => [name, item[name]])),
        );
        return { result: { items: result }, ...paging };
      },
    ),
    "crm.item.add": method(
      {
        entityTypeId: entityKind,
        fields: z.strictObject({
          name: z.string(),
          title: z.string().optional(),
          assignedById: id.optional(),
          sourceId: z.string(),
          originatorId: z.string(),
          originId: z.string(),
          fm: z.tuple([
            z.strictObject({
              typeId: z.literal("PHONE"),
              valueType: z.literal("WORK"),
              value: z.string(),
            }),
          ]),
        }),
      },
      ({
        entityTypeId: kind,
        fields: { name, assignedById: owner = "1", fm, sourceId: source },
      }) => {
        if (this.requiredField)
          throw fault(
            400,
            "CRM_FIELD_ERROR_REQUIRED",
            `The field "${this.requiredField}" is required`,
          );
        const { id } = this.createContact(fm[0].value, { kind, name, owner, source });
        return { result: { item: { id: Number(id), assignedById: Number(owner) } } };
      },
    ),

    "telephony.externalCall.register": method(registration.shape, (call) => {
      this.#checkUser(call.USER_ID);
      if (!digitsOf(call.PHONE_NUMBER)) throw core("Unsupported phone number format");
      // Only unfinished calls of the last half hour are compared.
      const isRecent = Date.parse(call.CALL_START_DATE) > Date.now() - 30 * 60_000;
      const [CALL_ID] = [...this.#pending].find(
        ([, { EXTERNAL_CALL_ID, USER_ID }]) =>
          isRecent && EXTERNAL_CALL_ID === call.EXTERNAL_CALL_ID && USER_ID === call.USER_ID,
      ) ?? [`externalCall.${this.nextId()}`];
      this.#pending.set(CALL_ID, call);
      return { result: { CALL_ID, CRM_CREATED_LEAD: null, CRM_CREATED_ENTITIES: [] } };
    }),
    "telephony.externalCall.finish": method(
      {
        CALL_ID: z.string(),
        USER_ID: id.optional(),
        DURATION: z.coerce.number().int(),
        STATUS_CODE: z.enum(["200", "304", "480", "486", "603", "603-S", "OTHER"]),
        ADD_TO_CHAT: off,
      },
      ({ CALL_ID, USER_ID, DURATION, STATUS_CODE }) => {
        this.#checkUser(USER_ID);
        const call = this.#pending.get(CALL_ID);
        if (!call) throw core("Call is not found (call should be registered prior to finishing)");
        this.#pending.delete(CALL_ID);
        const card = this.contact(call.CRM_ENTITY_ID);
        const stored: StoredCall = {
          id: CALL_ID,
          marker: call.EXTERNAL_CALL_ID,
          contact:
            card && card.kind.toUpperCase() === call.CRM_ENTITY_TYPE && !this.activityError
              ? card.id
              : null,
          phone: call.PHONE_NUMBER,
          direction: call.TYPE === 1 ? "outbound" : "inbound",
          startedAt: Date.parse(call.CALL_START_DATE),
          duration: DURATION,
          answered: STATUS_CODE === "200",
          user: USER_ID ?? null,
          recordingUrl: null,
        };
        this.calls.push(stored);
        const open = call.TYPE === 2 && STATUS_CODE === "304";
        if (stored.contact)
          this.activities.push({ id: `7${this.calls.length}`, call: stored, open });
        return {
          result: {
            ID: this.calls.length,
            CALL_ID,
            CRM_ACTIVITY_ID: Number(this.#activityOf(stored)) || null,
            ERRORS: this.activityError && { ACTIVITY_CREATION: this.activityError },
          },
        };
      },
    ),
    "telephony.externalCall.attachRecord": method(
      {
        CALL_ID: z.string(),
        FILENAME: z.string().regex(/\.(mp3|wav)$/),
        RECORD_URL: z.url().optional(),
      },
      ({ CALL_ID, RECORD_URL }) => {
        const call = this.calls.find(({ id }) => id === CALL_ID);
        if (!call) throw core("Call is not found in the statistic table.");
        if (!RECORD_URL)
          return { result: { uploadUrl: `${this.url}/rest/upload.json`, fieldName: "file" } };
        const status = this.brokenRecordings.get(RECORD_URL);
        if (status) throw core(`Server returns HTTP error code ${status}`);
        call.recordingUrl = RECORD_URL;
        return { result: { FILE_ID: 1 } };
      },
    ),
    "voximplant.statistic.get": method(
      {
        FILTER: z.strictObject({ EXTERNAL_CALL_ID: z.string(), CALL_ID: z.string() }).partial(),
        start,
      },
      ({ FILTER, start }) => {
        if (!this.canViewStatistics) throw fault(403, "ACCESS_DENIED", "Access denied!");
        const calls = this.calls
          .filter(({ id, marker }) => marker === FILTER.EXTERNAL_CALL_ID || id === FILTER.CALL_ID)
          .filter(({ user }) => !this.seesOwnCallsOnly || user === "1");
        return page(calls, start, (call) => ({
          ...showCall(call),
          CRM_ACTIVITY_ID: this.#activityOf(call) ?? "0",
        }));
      },
    ),
    "crm.activity.list": method(
      {
        filter: z.strictObject({ PROVIDER_ID: z.literal("VOXIMPLANT_CALL") }),
        order: z.strictObject({ ID: z.literal("DESC") }),
        select: z.array(z.string()),
      },
      () =>
        page(this.activities.toReversed(), 0, ({ id, call }) => ({
          ID: id,
          ORIGIN_ID: `VI_${call.id}`,
          RESPONSIBLE_ID: call.user,
        })),
    ),
    "crm.activity.binding.add": method(
      { activityId: id, entityTypeId: z.literal("2"), entityId: id },
      ({ activityId, entityId }) => {
        const call = this.activities.find(({ id }) => id === activityId)?.call;
        if (!call || !this.deal(entityId)) throw fault(400, "NOT_FOUND", "Element not found");
        if (this.dealRights !== "edit") throw fault(400, "ACCESS_DENIED", "Access denied");
        if (call.deal === entityId) throw fault(400, "ACTIVITY_IS_ALREADY_BOUND", "Already bound");
        call.deal = entityId;
        return { result: true };
      },
    ),
    "crm.activity.update": method(
      { id, fields: z.strictObject({ COMPLETED: z.literal("Y") }) },
      ({ id }) => {
        const activity = this.activities.find((activity) => activity.id === id);
        if (!activity) throw fault(400, "", "Activity is not found.");
        activity.open = false;
        return { result: true };
      },
    ),

    "tasks.task.add": method({ fields: taskFields }, ({ fields }) => {
      const task = { id: this.nextId(), open: true, contact: null, ...this.#readTask(fields) };
      this.tasks.push(task);
      this.#taskFields.set(task.id, fields);
      return { result: { task: this.#showTask(task) } };
    }),
    "tasks.task.update": method(
      { taskId: id, fields: taskFields.extend({ STATUS: z.enum(["2", "5"]) }).partial() },
      ({ taskId, fields: { STATUS, ...fields } }) => {
        const task = this.task(taskId);
        if (!task) throw fault(400, "0", "Action on the task is not allowed (internal error)");
        const all = { ...(this.#taskFields.get(taskId) as TaskFields), ...fields };
        Object.assign(task, this.#readTask(all, fields), STATUS && { open: STATUS === "2" });
        this.#taskFields.set(taskId, all);
        return { result: { task: this.#showTask(task) } };
      },
    ),
    "tasks.task.complete": method({ taskId: id }, ({ taskId }) => {
      const task = this.task(taskId);
      if (!task?.open) throw fault(400, "0", "Action on the task is not allowed");
      task.open = false;
      return { result: { task: this.#showTask(task) } };
    }),
    "tasks.task.get": method({ taskId: id, select: z.array(z.string()) }, ({ taskId }) => {
      const task = this.task(taskId);
      return { result: task ? { task: this.#showTask(task) } : [] };
    }),
    "tasks.task.list": method(
      {
        filter: z
          .strictObject({
            UF_CRM_TASK: z.string(),
            TITLE: z.string(),
            ">=CLOSED_DATE": z.iso.datetime({ offset: true }),
            ">=CHANGED_DATE": z.iso.datetime({ offset: true }),
            // No task here awaits approval, so this matches none.
            REAL_STATUS: z.literal("4"),
          })
          .partial(),
        select: z.array(z.string()),
        start,
      },
      ({ filter, start }) => {
        const card = this.#linked(filter.UF_CRM_TASK ?? "");
        const tasks = this.tasks
          .filter(
            (task) =>
              task.contact === card ||
              task.text.startsWith(`${filter.TITLE}\n`) ||
              isDoneSince(task, Date.parse(filter[">=CLOSED_DATE"] ?? "")),
          )
          .reverse();
        const { result, ...paging } = page(tasks, start, (task) => this.#showTask(task));
        return { result: { tasks: result }, ...paging };
      },
    ),
  };

  /** `+7…`, `7…` and `8…` are three different numbers here. */
  #withNumber(values: string[]) {
    const bare = (text: string) => text.replace(/[^+\d]/g, "");
    const wanted = values.map(bare);
    return this.indexedContacts().filter(({ phones }) =>
      phones.some((phone) => wanted.includes(bare(phone))),
    );
  }

  #checkUser(id: string | undefined) {
    if (!id) throw core("USER_ID or USER_PHONE_INNER should be set");
    if (!this.isActive(id)) throw core("User is not found or is not active");
  }

  #linked(link: string) {
    const [prefix, id] = link.split("_");
    const card = this.contact(id);
    return card && card.kind === TASK_LINKS[prefix as keyof typeof TASK_LINKS]
      ? card.id
      : undefined;
  }

  #readTask(fields: TaskFields, changed: Partial<TaskFields> = fields) {
    if (changed.RESPONSIBLE_ID && !this.isActive(changed.RESPONSIBLE_ID))
      throw core('The user specified in the "Responsible" field was not found<br>');
    return {
      ...(changed.UF_CRM_TASK && {
        contact: this.#linked(changed.UF_CRM_TASK[0]) ?? null,
        deal: this.deal(changed.UF_CRM_TASK[1]?.replace(/^D_/, ""))?.id,
      }),
      text: `${fields.TITLE}\n${fields.DESCRIPTION}`,
      dueAt: Date.parse(fields.DEADLINE),
      user: fields.RESPONSIBLE_ID,
    };
  }

  #showTask({ id, open }: StoredTask) {
    const { XML_ID: xmlId = null, DESCRIPTION: description = "" } = this.#taskFields.get(id) ?? {};
    return { id, status: open ? "2" : "5", xmlId, description };
  }

  #activityOf(stored: StoredCall) {
    return this.activities.find(({ call }) => call === stored)?.id;
  }
}

function method<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (params: z.output<z.ZodObject<Shape>>) => ReturnType<Method>,
): Method {
  return (params) => run(checked(z.strictObject(shape), params) as never);
}

function checked<Value>(schema: z.ZodType<Value>, params: unknown) {
  const { data, error } = schema.safeParse(params);
  if (error) throw fault(400, "ERROR_ARGUMENT", z.prettifyError(error));
  return data;
}

function fault(status: number, error: string, error_description: string) {
  return new Reply(status, { error, error_description });
}

function core(description: string) {
  return fault(400, "ERROR_CORE", description);
}

function page<Item>(items: Item[], start: number, show: (item: Item) => object) {
  const next = start + PAGE < items.length ? start + PAGE : undefined;
  return { result: items.slice(start, start + PAGE).map(show), total: items.length, next };
}

function showCall({ id, marker, recordingUrl }: StoredCall) {
  return { CALL_ID: id, EXTERNAL_CALL_ID: marker, RECORD_FILE_ID: recordingUrl ? 1 : null };
}

/** Reads `a[b][0]=c` as PHP does. */
function parseQuery(query = "") {
  const root: Record<string, unknown> = {};
  for (const [name, value] of new URLSearchParams(query)) {
    const keys = name.match(/[^[\]]+/g) ?? [];
    let node = root;
    for (const [index, key] of keys.entries()) {
      const next = keys[index + 1];
      node[key] ??= next === undefined ? value : /^\d+$/.test(next) ? [] : {};
      node = node[key] as typeof root;
    }
  }
  return root;
}
