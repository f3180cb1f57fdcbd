#pragma once

#include "core/system/periodic.hpp"

namespace sjoule {

// Work that the hub does in rounds. It has no thread, so that a test can run its rounds in simulated time.
class Worker {
public:
    Worker() = default;
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    virtual ~Worker() = default;

    // Does one round, and returns the pause before the next. Rounds are counted from 0.
    virtual Duration serve(unsigned round) = 0;
    // Makes the round in progress end soon, since the hub is stopping. Any thread may call it.
    virtual void abandon() = 0;
};

// Repeats a worker's rounds in real time. Destroying it abandons the round in progress and waits for its end.
class WorkerThread {
public:
    explicit WorkerThread(Worker& worker)
        : worker_{worker}, rounds_{[&worker](unsigned round) { return worker.serve(round); }} {}
    WorkerThread(const WorkerThread&) = delete;
    WorkerThread& operator=(const WorkerThread&) = delete;
    ~WorkerThread() { worker_.abandon(); }

private:
    Worker& worker_;
    Periodic rounds_;
};

}  // namespace sjoule
