// A trial's error rates on simulated traffic, a trial of real models' recorded answers, and what a trial costs the proxy.
import { sharedPath } from '../test/support/shared.ts'
import { measureOverhead } from './trial/overhead.ts'
import { replayTrials } from './trial/replay.ts'
import { simulateErrors, simulateLengths } from './trial/simulate.ts'

await measureOverhead()
const folder = sharedPath('cascades')
if (folder) await replayTrials(folder)
else console.log('Skipped the recorded results: set ROSTRUM_TEST_DATA to a folder with cascades/.')
simulateErrors()
simulateLengths()
