// Trains a small convolutional network on 8 x 8 images of digits, and tests it on every fifth one.
// Usage: digits_cnn FILE.npz, with the arrays `pixels` (rows of 64, from 0 to 16) and `labels`.
#include <cmath>
#include <iostream>
#include <ndfuse/ndfuse.hpp>
#include <vector>

namespace nd = ndfuse;
namespace nn = ndfuse::nn;

namespace {

// Each layer's weight, and then its bias.
using Parameters = std::vector<nd::Array>;

Parameters initial_parameters(nd::random::Generator& generator) {
  Parameters all;
  for (const nd::Shape& shape : {nd::Shape{32, 1, 3, 3}, {64, 32, 3, 3}, {128, 1024}, {10, 128}}) {
    const nd::Array draws = generator.standard_normal({.size = shape, .dtype = nd::float32});
    all.push_back(draws * std::sqrt(2.0 / static_cast<double>(draws(0).size())));
    all.push_back(nd::zeros({shape[0]}, {.dtype = nd::float32}));
  }
  return all;
}

nd::Array logits(const Parameters& p, const nd::Array& images, bool training) {
  nd::Array x = nn::relu(nn::conv2d(images, p[0], {.bias = p[1], .padding = 1}));
  x = nn::relu(nn::conv2d(x, p[2], {.bias = p[3], .padding = 1}));
  x = nd::reshape(nn::max_pool2d(x, 2), {images.shape(0), -1});
  x = nn::relu(nn::linear(x, p[4], {.bias = p[5]}));
  return nn::linear(nn::dropout(x, {.p = 0.25, .training = training}), p[6], {.bias = p[7]});
}

nd::Array loss(const Parameters& p, const nd::Array& images, const nd::Array& labels) {
  return nn::cross_entropy(logits(p, images, true), labels);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: digits_cnn FILE.npz");
  const nd::Archive file = nd::load_archive(argv[1]);
  const nd::Array images =
      nd::reshape(nd::astype(file.at("pixels"), nd::float32) / 16, {-1, 1, 8, 8});
  const nd::Array labels = file.at("labels");
  const nd::Array rows = nd::arange(labels.size());
  const nd::Array tested = rows(rows % 5 == 0);
  const nd::Array trained = rows(rows % 5 != 0);

  nd::random::Generator generator(0);
  nn::manual_seed(1);
  Parameters parameters = initial_parameters(generator);
  nn::Optimizer optimizer = nn::adam({.lr = 3e-3});
  const auto loss_and_gradients = nd::value_and_grad(loss);
  for (int epoch = 1; epoch <= 15; ++epoch) {
    const nd::Array order = generator.permutation(trained);
    double total = 0;
    for (std::int64_t first = 0; first < order.size(); first += 64) {
      const nd::Array batch = order(nd::slice(first, first + 64));
      const auto [value, gradients] = loss_and_gradients(parameters, images(batch), labels(batch));
      total += value.item<double>() * static_cast<double>(batch.size());
      parameters = optimizer.update(parameters, gradients);
    }
    optimizer.lr *= 0.85;
    std::cout << "epoch " << epoch << ": loss " << total / static_cast<double>(order.size())
              << '\n';
  }
  const nd::Array guesses = nd::argmax(logits(parameters, images(tested), false), {.axis = 1});
  std::cout << "accuracy: " << nd::mean(guesses == labels(tested)).item<double>() << '\n';
} catch (const std::exception& error) {
  std::cerr << "digits_cnn: " << error.what() << '\n';
  return 1;
}
