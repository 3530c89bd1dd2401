import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.function.IntUnaryOperator;

/** A small server. It prints the port that it listens on. */
public class Shop {
    static int price(int items) {
        return items >= 10 ? 4 * items : 5 * items;
    }

    static int postage(int grams) {
        return grams > 500 ? 7 : 3;
    }

    static void serve(HttpServer server, String path, IntUnaryOperator handler) {
        server.createContext(path, exchange -> {
            int answer = handler.applyAsInt(Integer.parseInt(exchange.getRequestURI().getQuery()));
            byte[] body = Integer.toString(answer).getBytes(StandardCharsets.UTF_8);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
    }

    public static void main(String[] arguments) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        serve(server, "/price", Shop::price);
        serve(server, "/postage", Shop::postage);
        server.start();
        System.out.println(server.getAddress().getPort());
    }
}
