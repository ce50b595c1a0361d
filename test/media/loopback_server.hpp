// A network camera on this host, which resets, stalls and comes back as a test tells it to.
#pragma once

#include "base/error.hpp"

#include <arpa/inet.h>
#include <array>
#include <atomic>
#include <functional>
#include <netinet/tcp.h>
#include <opencv2/imgcodecs.hpp>
#include <poll.h>
#include <thread>
#include <unistd.h>

namespace cv::oclnet::test {

/// One client, whose request has been read.
struct Client
{
    int socket, number; ///< of the connection, from 0
    std::string request;
    const std::atomic<bool>& isOver;

    bool send(const std::string& bytes) const
    {
        return ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) == static_cast<ssize_t>(bytes.size());
    }

    /// Motion JPEG without a length or times. `cut` leaves out the second half of the last frame.
    void sendFrames(const Mat& picture, int count, double rate, bool cut = false) const
    {
        std::vector<uchar> jpeg;
        imencode(".jpg", picture, jpeg);
        const std::string part = text("--cut\r\nContent-Type: image/jpeg\r\nContent-Length: ", jpeg.size(), "\r\n\r\n",
                                      std::string(jpeg.begin(), jpeg.end()), "\r\n");
        send("HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=cut\r\n\r\n");
        const auto start = std::chrono::steady_clock::now();
        for (int index = 0; index < count && !isOver; ++index)
        {
            std::this_thread::sleep_until(start + std::chrono::duration<double>(index / rate));
            if (!send(cut && index + 1 == count ? part.substr(0, part.size() / 2) : part))
                return;
        }
    }

    /// Sends nothing until the client leaves.
    void stall() const
    {
        for (pollfd waiting{socket, POLLIN, 0}; !isOver && poll(&waiting, 1, 20) == 0;)
            ;
    }

    /// Makes the end a reset, once the client has had time to read.
    void reset() const
    {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
        const linger abruptly{1, 0};
        setsockopt(socket, SOL_SOCKET, SO_LINGER, &abruptly, sizeof(abruptly));
    }
};

class LoopbackServer
{
public:
    /// Each connection is closed when `serve` returns.
    explicit LoopbackServer(std::function<void(const Client&)> serve)
        : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))
    {
        sockaddr_in address{};
        address.sin_family = AF_INET;
        address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        socklen_t length = sizeof(address);
        auto* generic = reinterpret_cast<sockaddr*>(&address);
        CV_Assert(bind(listener_, generic, length) == 0 && listen(listener_, 8) == 0 &&
                  getsockname(listener_, generic, &length) == 0);
        host = text("127.0.0.1:", ntohs(address.sin_port));
        url = "http://" + host + "/video";
        setenv("no_proxy", "127.0.0.1", 1);
        thread_ = std::thread([this, serve = std::move(serve)] { acceptAll(serve); });
    }

    ~LoopbackServer()
    {
        isOver_ = true;
        shutdown(listener_, SHUT_RDWR);
        thread_.join();
        close(listener_);
    }

    std::string host, url;

private:
    void acceptAll(const std::function<void(const Client&)>& serve) const
    {
        for (int number = 0, client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0; ++number)
        {
            const int on = 1;
            setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
            std::array<char, 4096> request{};
            if (recv(client, request.data(), request.size() - 1, 0) > 0)
                serve({client, number, request.data(), isOver_});
            close(client);
        }
    }

    int listener_;
    std::atomic<bool> isOver_ = false;
    std::thread thread_;
};

} // namespace cv::oclnet::test
