// The constants that settings.go writes above the parts of a module.
export const agingMs: number;
export const chunkSize: number;
export const chunkTimeMs: number;
export const chunksPerTurn: number;
export const chunkedConcurrency: number;
export const chunkedLimit: number;
export const tasksInFlight: number;
export const queueLimit: number;
export const timeoutMs: number;
export const runTimeoutMs: number;
export const retries: number;
export const shedLagMs: number;
export const lagIntervalMs: number;
export const taskLevels: ReadonlyMap<string, number>;
export const taskCaps: ReadonlyMap<string, number>;
export const poolOptions: { maxThreads: number, concurrentTasksPerWorker: number };

// Only a live module has these.
export const yieldBy: string;
export const setters: Record<string, (value: any) => void>;
